//go:build unix

package cmd

import (
	"fmt"
	"syscall"
)

// become hands the process over to another program, with its streams, signals and exit code.
func become(program string, args, env []string) error {
	return fmt.Errorf("cannot run %s: %w", program, syscall.Exec(program, append([]string{program}, args...), env))
}
