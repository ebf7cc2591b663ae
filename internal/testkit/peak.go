package testkit

import (
	"fmt"
	"os"
	"strings"
	"time"
)

// Peak runs the binary and also returns its peak memory in MB, on Linux. It watches /proc, because
// the figure from wait4 includes this process's own memory at the fork, and that of ssh.
func (m *Machine) Peak(args ...string) (Output, int) {
	command, kilobytes := m.Command(m.Binary, args...), 0
	var out strings.Builder
	command.Stdout, command.Stderr = &out, &out
	Check(m.T, command.Start())
	done := make(chan struct{})
	go func() {
		_ = command.Wait() // the exit code tells
		close(done)
	}()
	for {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", command.Process.Pid))
		if _, rest, ok := strings.Cut(string(status), "VmHWM:"); ok {
			_, _ = fmt.Sscan(rest, &kilobytes)
		}
		select {
		case <-done:
			return Output{Code: command.ProcessState.ExitCode(), Stdout: out.String()}, kilobytes / 1000
		case <-time.After(time.Millisecond):
		}
	}
}
