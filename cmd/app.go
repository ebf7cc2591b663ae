package cmd

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/user"
	"path/filepath"
	"regexp"
	"strings"

	"golang.org/x/term"

	"openclaw-ws/openclaw/cmd/ui"
	"openclaw-ws/openclaw/gitops/remote"
	"openclaw-ws/openclaw/internal/fault"
	"openclaw-ws/openclaw/internal/host"
	"openclaw-ws/openclaw/internal/text"
	"openclaw-ws/openclaw/workspace"
	"openclaw-ws/openclaw/workspace/backup"
	"openclaw-ws/openclaw/workspace/config"
)

// app is what the commands share.
type app struct {
	*backup.Machine
	ui *ui.Printer

	profile, dir, agent string
	started             bool // the command line was understood
}

func newApp() *app {
	h := host.Host{Env: os.Environ(), Interactive: term.IsTerminal(int(os.Stdin.Fd()))}
	h.Name, _ = os.Hostname() // only a label
	if h.Home, _ = os.UserHomeDir(); h.Home == "" {
		if account, err := user.Current(); err == nil { // cron and containers may set no HOME
			h.Home = account.HomeDir
		}
	}
	a := &app{ui: ui.New(os.Stdout, os.Stderr, h.Getenv("NO_COLOR") == "" && h.Getenv("TERM") != "dumb")}
	a.Machine = &backup.Machine{Host: h, Progress: a.ui.Progress, Binary: a.lastingBinary}
	if h.Interactive {
		a.AskVaultKey = func() string {
			key, _ := a.readSecret("Vault recovery key (Enter to skip): ") // none is an answer too
			return key
		}
	}
	return a
}

func (a *app) load() error {
	if a.Host.Home == "" {
		return fault.Errorf("there is no home folder").Fix("set HOME")
	}
	if a.profile != "" && !regexp.MustCompile(`^[\w-]+$`).MatchString(a.profile) {
		return misuse(fault.Errorf("%q is not a profile name", a.profile).Fix("use letters, digits, - and _"))
	}
	a.Config = config.Locate(a.Host, a.profile)
	return a.Config.Load()
}

func (a *app) chosen() bool { return a.dir != "" || a.agent != "" }

// one returns the chosen workspace, or the default agent's.
func (a *app) one() (workspace.Workspace, error) {
	switch {
	case a.dir != "" && a.agent != "":
		return workspace.Workspace{}, misuse(errors.New("give --workspace or --agent, not both"))
	case a.dir != "":
		return a.Config.At(a.dir), nil
	case a.agent != "":
		w, err := a.Config.Agent(a.agent)
		return w, misuse(err)
	}
	return a.Config.Workspaces()[0], nil
}

// each returns the chosen workspace, or every initialised one. With none, it is the default, whose job says what to do.
func (a *app) each() ([]workspace.Workspace, error) {
	if !a.chosen() {
		if all := a.Covered(); len(all) > 0 {
			return all, nil
		}
	}
	w, err := a.one()
	return []workspace.Workspace{w}, err
}

// relative turns arguments into paths relative to the workspace. Only one that starts with
// a dot folder, typed inside the workspace, is taken from the current folder.
func (a *app) relative(w workspace.Workspace, args []string) ([]string, error) {
	root, names := host.RealPath(w.Path), make([]string, len(args))
	_, here := host.Within(root, host.RealPath(host.Expand("", ".")))
	for i, arg := range args {
		path := filepath.Join(root, arg)
		first, _, _ := strings.Cut(filepath.ToSlash(arg), "/")
		if filepath.IsAbs(arg) || first == "~" || here && (first == "." || first == "..") {
			if path = host.Expand(a.Host.Home, arg); config.SameFolder(path, root) {
				path = root
			} else {
				path = filepath.Join(host.RealPath(filepath.Dir(path)), filepath.Base(path))
			}
		}
		var inside bool
		if names[i], inside = host.Within(root, path); !inside || arg == "" {
			return nil, misuse(fault.Errorf("%q is not inside the workspace %s", arg, w.Path).Fix("give a path relative to the workspace"))
		}
	}
	return names, nil
}

func (a *app) parseRemote(url string) (remote.Address, error) {
	address, err := remote.Parse(url, a.Host.Home, host.Expand("", "."))
	return address, misuse(err)
}

func (a *app) show(path string) string { return host.Abbreviate(a.Host.Home, path) }

// readSecret reads a value without showing it on a terminal, and else all of stdin.
func (a *app) readSecret(prompt string) (string, error) {
	var data []byte
	var err error
	if a.Host.Interactive {
		a.ui.Prompt(prompt)
		data, err = term.ReadPassword(int(os.Stdin.Fd()))
		fmt.Fprintln(os.Stderr)
	} else {
		data, err = io.ReadAll(io.LimitReader(os.Stdin, 1<<20))
	}
	value := strings.TrimRight(text.Decode(data), "\r\n")
	if value == "" {
		return "", cmp.Or(err, misuse(fault.Errorf("no value was given").Fix("type it at the prompt, or pipe it to stdin")))
	}
	return value, err
}

// confirm asks a question whose default answer is yes. With no terminal the answer is no.
func (a *app) confirm(question string) bool {
	if !a.Host.Interactive || a.ui.JSON {
		return false
	}
	a.ui.Prompt(question + " [Y/n] ")
	answer, err := bufio.NewReader(os.Stdin).ReadString('\n')
	answer = strings.ToLower(strings.TrimSpace(answer))
	return err == nil && (answer == "" || answer == "y" || answer == "yes" || answer == "是")
}

func first(args []string) string { return cmp.Or(args[:min(1, len(args))]...) }
