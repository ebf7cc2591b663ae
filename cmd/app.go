package cmd

import (
	"cmp"
	"os"
	"os/user"
	"regexp"
	"sync"

	"golang.org/x/term"

	"openclaw-ws/openclaw/cmd/ui"
	"openclaw-ws/openclaw/gitops/remote"
	"openclaw-ws/openclaw/internal/fault"
	"openclaw-ws/openclaw/internal/host"
	"openclaw-ws/openclaw/workspace"
	"openclaw-ws/openclaw/workspace/config"
	"openclaw-ws/openclaw/workspace/history"
	"openclaw-ws/openclaw/workspace/machine"
)

// app is what every command is given: the machine, the workspace that was chosen, and the terminal.
type app struct {
	machine  *machine.Machine
	selector *selector
	runtime  otherOpenClaw
	ui       *ui.Printer
	print    reporter
	prompt   *prompter

	profile string
	started bool // the command line was understood
}

func newApp() *app {
	h := host.Host{Env: os.Environ(), Interactive: term.IsTerminal(int(os.Stdin.Fd()))}
	h.Name, _ = os.Hostname() // only a label
	h.Home, _ = os.UserHomeDir()
	if h.Home == "" {
		if account, err := user.Current(); err == nil { // cron and containers may set no HOME
			h.Home = account.HomeDir
		}
	}
	printer := ui.New(os.Stdout, os.Stderr, h.Getenv("NO_COLOR") == "" && h.Getenv("TERM") != "dumb")
	m := &machine.Machine{Host: h, Progress: printer.Progress}
	m.Binary = func() (string, error) { return lastingBinary(m.Host) }
	a := &app{
		machine: m, selector: &selector{machine: m}, runtime: otherOpenClaw{h},
		ui: printer, print: reporter{printer, h.Home}, prompt: &prompter{ui: printer, interactive: h.Interactive},
	}
	if h.Interactive {
		m.AskVaultKey = sync.OnceValue(func() string {
			key, _ := a.prompt.readSecret("Vault recovery key (Enter to skip): ") // none is an answer too
			return key
		})
	}
	return a
}

func (a *app) load() error {
	if a.machine.Host.Home == "" {
		return fault.Errorf("there is no home folder").Fix("set HOME")
	}
	if a.profile != "" && !regexp.MustCompile(`^[\w-]+$`).MatchString(a.profile) {
		return misuse(fault.Errorf("%q is not a profile name", a.profile).Fix("use letters, digits, - and _"))
	}
	a.machine.Config = config.Locate(a.machine.Host, a.profile)
	return a.machine.Config.Load()
}

func (a *app) savedPaths(w workspace.Workspace) []string { return history.SavedPaths(a.machine, w) }

// ownCommand is a command line that runs `ws` under the present profile.
func (a *app) ownCommand(binary string, args ...string) []string {
	command := append([]string{binary, "ws"}, args...)
	if a.profile != "" {
		command = append(command, "--profile", a.profile)
	}
	return command
}

func parseRemote(h host.Host, url string) (remote.Address, error) {
	address, err := remote.Parse(url, h.Home, host.Expand("", "."))
	return address, misuse(err)
}

func first(args []string) string { return cmp.Or(args[:min(1, len(args))]...) }
