package coverage

import (
	"os"
	"path/filepath"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/internal/host"
	"openclaw-ws/openclaw/workspace"
	"openclaw-ws/openclaw/workspace/report"
)

// References lists the saved entries that only point at their content: links, submodules and LFS pointers.
// A commit shows these by itself. isLeftOut reports whether a path in the workspace is in no backup.
func References(w workspace.Workspace, files gitops.Files, pointers []string, isLeftOut func(name string) bool) []report.Gap {
	var gaps []report.Gap
	for i := range files {
		name := files[i].Path
		switch {
		case files[i].Mode == gitops.Submodule:
			gaps = append(gaps, report.Gap{
				What: name, Reason: "a submodule, of which only the commit is recorded", Core: w.IsCore(name, true),
				Remedy: "fetch it with `git submodule update --init`; " + w.Command("include", name) + " saves its files from then on",
			})
		case files[i].Mode == gitops.Symlink && leadsOut(w, name, isLeftOut):
			gaps = append(gaps, report.Gap{
				What: name, Reason: "a link to something that is not in the backup", Core: isCoreLink(w, name),
				Remedy: "move the content here and link to it from there; if it is backed up by other means, run " + w.Command("exclude", name),
			})
		}
	}
	for _, name := range pointers {
		gaps = append(gaps, report.Gap{
			What: name, Reason: "only a Git LFS pointer is here", Core: w.IsCore(name, false),
			Remedy: "fetch its content with `git lfs pull`, and the next backup saves that",
		})
	}
	return gaps
}

func leadsOut(w workspace.Workspace, name string, isLeftOut func(string) bool) bool {
	target, err := os.Readlink(w.File(name))
	if err != nil { // this disk holds no links
		return false
	}
	if !filepath.IsAbs(target) {
		target = filepath.Join(host.RealPath(filepath.Dir(w.File(name))), target)
	}
	inner, inside := host.Within(host.RealPath(w.Path), host.RealPath(target))
	return !inside || isLeftOut(inner)
}

func isCoreLink(w workspace.Workspace, name string) bool {
	if info, err := os.Stat(w.File(name)); err == nil {
		return w.IsCore(name, info.IsDir())
	}
	return w.IsCore(name, false) || (w.IsCore(name, true) && filepath.Ext(name) == "")
}
