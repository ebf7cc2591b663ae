package cmd

import (
	"errors"
	"os"
	"os/exec"
	"os/signal"
)

// become runs another program with our streams, and returns its exit code.
func become(program string, args, env []string) error {
	signal.Ignore(os.Interrupt) // the console sends it to the child too
	child := exec.Command(program, args...)
	child.Env = env
	child.Stdin = os.Stdin
	child.Stdout = os.Stdout
	child.Stderr = os.Stderr
	err := child.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exitCode(exit.ExitCode())
	}
	return err
}
