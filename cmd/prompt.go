package cmd

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/term"

	"openclaw-ws/openclaw/cmd/ui"
	"openclaw-ws/openclaw/internal/fault"
	"openclaw-ws/openclaw/internal/text"
)

// prompter asks the user.
type prompter struct {
	ui          *ui.Printer
	interactive bool
	answers     *bufio.Reader
}

// readSecret reads a value without showing it on a terminal, and else all of stdin.
func (p *prompter) readSecret(prompt string) (string, error) {
	var data []byte
	var err error
	if p.interactive {
		p.ui.Prompt(prompt)
		data, err = term.ReadPassword(int(os.Stdin.Fd()))
		fmt.Fprintln(os.Stderr)
	} else {
		data, err = io.ReadAll(io.LimitReader(os.Stdin, 1<<20))
	}
	value := strings.TrimRight(text.Decode(data), "\r\n")
	if value == "" && err == nil {
		return "", misuse(fault.Errorf("no value was given").Fix("type it at the prompt, or pipe it to stdin"))
	}
	return value, err
}

// confirm asks a question whose default answer is yes. With no terminal the answer is no.
func (p *prompter) confirm(question string) bool {
	if !p.interactive || p.ui.JSON {
		return false
	}
	if p.answers == nil {
		p.answers = bufio.NewReader(os.Stdin)
	}
	p.ui.Prompt(question + " [Y/n] ")
	answer, err := p.answers.ReadString('\n')
	return err == nil && slices.Contains([]string{"", "y", "yes", "是"}, strings.ToLower(strings.TrimSpace(answer)))
}
