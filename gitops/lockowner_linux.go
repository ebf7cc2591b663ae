package gitops

import (
	"os"
	"path/filepath"
	"strings"

	"openclaw-ws/openclaw/internal/host"
)

// lockHasOwner reports whether some process has the lock open, or a git is at work in the
// repository: git closes its lock file while it waits for an editor or a hook.
func lockHasOwner(lock, gitDir string) bool {
	lock = host.RealPath(lock)
	top := strings.TrimSuffix(host.RealPath(gitDir), "/.git")
	processes, _ := filepath.Glob("/proc/[0-9]*")
	for _, process := range processes {
		name, _ := os.ReadFile(process + "/comm")
		if command := strings.TrimSpace(string(name)); command == "git" || strings.HasPrefix(command, "git-") {
			cwd, _ := os.Readlink(process + "/cwd")
			if _, inside := host.Within(top, cwd); inside {
				return true
			}
		}
		descriptors, _ := os.ReadDir(process + "/fd")
		for _, fd := range descriptors {
			if open, _ := os.Readlink(process + "/fd/" + fd.Name()); open == lock {
				return true
			}
		}
	}
	return false
}
