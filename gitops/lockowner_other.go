//go:build !linux

package gitops

import (
	"bytes"
	"os/exec"
	"runtime"
)

// lockHasOwner reports whether any git is running. Without /proc there is no telling which
// repository it works in, so every one counts.
func lockHasOwner(_, _ string) bool {
	if runtime.GOOS == "windows" {
		out, _ := exec.Command("tasklist", "/FI", "IMAGENAME eq git.exe", "/NH").Output()
		return bytes.Contains(out, []byte("git.exe"))
	}
	return exec.Command("/usr/bin/pgrep", "-x", "git").Run() == nil
}
