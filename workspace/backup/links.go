package backup

import (
	"path/filepath"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/internal/host"
	"openclaw-ws/openclaw/workspace"
)

// noteLinks points out links that lead out of the workspace, whose content no backup has. Where
// that is the agent's memory or persona, it is said on every run.
func (j *job) noteLinks(s *survey) {
	for _, file := range s.files {
		if file.Mode != gitops.Symlink {
			continue
		}
		vital := file.Path == workspace.MemoryDir || isGuarded(file.Path)
		if !vital && s.base.Files.Find(file.Path).Version == file.Version {
			continue
		}
		target, err := filepath.EvalSymlinks(j.ws.File(file.Path))
		if _, inside := host.Within(host.RealPath(j.ws.Path), target); err != nil || inside {
			continue
		}
		if vital {
			j.warn(file.Path+" is a link out of the workspace, so its content is not backed up",
				"move the content here and link to it from there; if it is backed up by other means, run "+j.command("exclude", file.Path))
		} else {
			j.notice("links that lead out of the workspace are saved as links, without their content", "")
		}
	}
}
