//go:build unix

package remote

import (
	"os/exec"
	"syscall"
)

// detach takes the terminal away, so that not even a jump host's ssh can prompt, and
// makes cancelling end the whole process group.
func detach(command *exec.Cmd) {
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
}
