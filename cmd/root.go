// Package cmd is the command line: flags, wiring and exit codes. It alone prints and reads the environment.
package cmd

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"openclaw-ws/openclaw/internal/fault"
	"openclaw-ws/openclaw/secrets"
	"openclaw-ws/openclaw/workspace/config"
	"openclaw-ws/openclaw/workspace/history"
)

// version is set by a release build.
var version string

// exitCode is an error that has been reported already.
type exitCode int

// The exit codes that scripts rely on.
const (
	exitFailed    exitCode = 1
	exitUsage     exitCode = 2
	exitAttention exitCode = 3
	exitUnpushed  exitCode = 4
)

func (exitCode) Error() string { return "reported above" }

// usageError is a mistake in the command line.
type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

func misuse(err error) error {
	if err == nil {
		return nil
	}
	return usageError{err}
}

// Main runs the program and returns its exit code.
func Main() int {
	delayFirstCollection()
	args := os.Args[1:]
	a := newApp()
	alone := strings.TrimSuffix(filepath.Base(os.Args[0]), ".exe") == "openclaw-ws"
	if !alone && !isOurs(args) {
		if other := a.runtime.findRuntime(args); other != "" {
			return a.exit(a.runtime.forward(other, args), nil)
		}
	}
	root := a.root()
	if alone {
		root, a.ui.Rename = a.standalone(), strings.NewReplacer("`openclaw ws ", "`openclaw-ws ")
		// Hooks and services say "ws" under either name.
		if len(args) > 0 && args[0] == "ws" {
			args = args[1:]
		}
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends it at once
	root.SetArgs(protectBullets(args))
	command, err := root.ExecuteContextC(ctx)
	if err != nil && !a.started {
		own := args
		if i := slices.Index(args, "--"); i >= 0 {
			own = args[:i]
		}
		a.ui.JSON, err = slices.Contains(own, "--json"), misuse(err)
	}
	return a.exit(err, command)
}

// delayFirstCollection lets the heap reach 32 MB before it is first collected. Most runs are over by then.
func delayFirstCollection() {
	usual := debug.SetGCPercent(800)
	runtime.AddCleanup(new([32]byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
}

// exit is the one place where an error becomes a message and a code.
func (a *app) exit(err error, command *cobra.Command) int {
	if code, reported := errors.AsType[exitCode](err); reported || err == nil {
		return int(code)
	}
	problem, code := fault.Describe(err), exitFailed
	if _, ok := errors.AsType[usageError](err); ok || errors.Is(err, config.ErrBadInput) || errors.Is(err, history.ErrBadTime) {
		code = exitUsage
		if problem.Remedy == "" {
			problem.Remedy = "see `" + command.CommandPath() + " --help`"
		}
	}
	if errors.Is(err, context.Canceled) {
		problem = &fault.Problem{Message: "interrupted", Remedy: "run it again to carry on"}
	}
	problem.Message = secrets.Mask("", problem.Message) // it may repeat an argument
	a.ui.Emit(struct {
		Error *fault.Problem `json:"error"`
	}{problem})
	a.ui.Error(problem.Message, problem.Remedy)
	return int(code)
}

// Trees returns the commands under each of the program's two names, for the manual.
func Trees() (openclaw, standalone *cobra.Command) {
	openclaw, standalone = newApp().root(), newApp().standalone()
	showSwitchesPlainly(openclaw)
	return openclaw, standalone
}

func (a *app) root() *cobra.Command {
	root := a.top(group("openclaw", "Back up, restore and move an OpenClaw agent's workspace",
		"openclaw ws init --remote git@github.com:you/agent.git\nopenclaw ws backup\nopenclaw ws migrate git@github.com:you/agent.git"))
	root.AddCommand(a.wsCommand(), setupCommands{a}.setupCommand(), configCommands{a}.configCommand())
	return root
}

func (a *app) standalone() *cobra.Command {
	root := a.top(a.wsCommand())
	root.Use = "openclaw-ws"
	return root
}

func (a *app) top(root *cobra.Command) *cobra.Command {
	root.Version = buildVersion()
	root.SilenceErrors, root.SilenceUsage = true, true
	flags := root.PersistentFlags()
	flags.BoolVar(&a.ui.JSON, "json", false, "print one JSON document")
	flags.BoolVarP(&a.ui.Quiet, "quiet", "q", false, "print only problems")
	flags.StringVar(&a.profile, "profile", "", "use the OpenClaw profile `NAME`")
	usage := root.UsageFunc()
	root.SetUsageFunc(func(c *cobra.Command) error {
		showSwitchesPlainly(c)
		return usage(c)
	})
	return root
}

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); version == "" && ok {
		return info.Main.Version
	}
	return version
}

func (a *app) wsCommand() *cobra.Command {
	ws := group("ws", "Back up, restore and move the workspace", "openclaw ws init --remote git@github.com:you/agent.git --schedule hourly\nopenclaw ws status")
	a.selectorFlags(ws)
	for _, part := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"Backing up:", []*cobra.Command{
			initCommands{a}.initCommand(),
			backupCommands{a}.backupCommand(),
			statusCommands{a}.statusCommand(),
			scheduleCommands{a}.scheduleCommand(),
			remoteCommands{a}.remoteCommand(),
			ruleCommands{a}.includeCommand(),
			ruleCommands{a}.excludeCommand(),
		}},
		{"Getting things back:", []*cobra.Command{
			migrateCommands{a}.migrateCommand(),
			historyCommands{a}.logCommand(),
			historyCommands{a}.diffCommand(),
			restoreCommands{a}.restoreCommand(),
			backupCommands{a}.syncCommand(),
			backupCommands{a}.verifyCommand(),
			archiveCommands{a}.archiveCommand(),
		}},
		{"Secrets:", []*cobra.Command{
			scanCommands{a}.scanCommand(),
			secretsCommands{a}.secretsCommand(),
			vaultCommands{a}.vaultCommand(),
		}},
		{"The agent:", []*cobra.Command{
			agentCommands{a}.listCommand(),
			agentCommands{a}.contextCommand(),
			memoryCommands{a}.memoryCommand(),
			skillsCommands{a}.skillsCommand(),
			sandboxCommands{a}.sandboxCommand(),
			sandboxCommands{a}.fileCommand(),
			pluginCommands{a}.pluginCommand(),
		}},
	} {
		ws.AddGroup(&cobra.Group{ID: part.title, Title: part.title})
		for _, command := range part.commands {
			command.GroupID = part.title
			ws.AddCommand(command)
		}
	}
	return ws
}
