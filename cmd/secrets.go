package cmd

import (
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"strings"

	"github.com/spf13/cobra"

	"openclaw-ws/openclaw/secrets/keyring"
	"openclaw-ws/openclaw/workspace"
	"openclaw-ws/openclaw/workspace/choice"
)

// secretsCommands deal with findings and the keyring.
type secretsCommands struct{ *app }

func (a secretsCommands) secretsCommand() *cobra.Command {
	var name string
	move := a.inWorkspace(help{
		use: "move FINGERPRINT [NAME]", short: "Move a secret from a file into the OS keyring",
		long: "The value is stored and read back, and only then replaced in the file with ${NAME}.\nA program, a database or any other file that this would break is left alone.", example: "openclaw ws secrets move 3fa81c07d2b96e54 OPENAI_API_KEY",
	}, cobra.RangeArgs(1, 2), func(ctx context.Context, w workspace.Workspace, args []string) error {
		return a.runMove(ctx, w, args[0], cmp.Or(first(args[1:]), name))
	})
	move.Flags().StringVar(&name, "name", "", "the same as giving `NAME`")
	run := a.leaf(help{
		use: "exec -- COMMAND [ARG...]", short: "Run a command with the secrets in its environment", example: "openclaw ws secrets exec -- ./skills/weather/fetch.sh",
	}, cobra.MinimumNArgs(1), a.runExec)
	run.Flags().SetInterspersed(false)
	return group("secrets", "Deal with a finding, and keep values in the OS keyring", "openclaw ws secrets allow 3fa81c07d2b96e54",
		a.inWorkspace(help{
			use: "allow FINGERPRINT...", short: "Let one value in one file be backed up",
			long: "The allowance survives line moves, and travels with the backup.", example: "openclaw ws secrets allow 3fa81c07d2b96e54",
		}, cobra.MinimumNArgs(1), a.runAllow),
		move,
		a.namedSecret(help{use: "set NAME", short: "Store a value from a prompt or stdin", example: "openclaw ws secrets set OPENAI_API_KEY"}, a.runSecretSet),
		a.namedSecret(help{use: "get NAME", short: "Print a value", example: "openclaw ws secrets get OPENAI_API_KEY"}, a.runSecretGet),
		a.leaf(help{use: "list", short: "List the names", example: "openclaw ws secrets list"}, cobra.NoArgs, a.runSecretList),
		a.namedSecret(help{use: "remove NAME", short: "Delete a value", example: "openclaw ws secrets remove OPENAI_API_KEY"}, a.runSecretRemove),
		run)
}

func (a secretsCommands) runAllow(ctx context.Context, w workspace.Workspace, fingerprints []string) error {
	var document struct {
		Allowed []string `json:"allowed"`
	}
	for _, fingerprint := range fingerprints {
		name, err := choice.Allow(ctx, a.machine, w, strings.ToLower(fingerprint))
		if err != nil {
			return err
		}
		document.Allowed = append(document.Allowed, name)
		a.ui.Done("that value is allowed in " + name + ", and will be backed up in the clear")
	}
	a.ui.Emit(document)
	return nil
}

func (a secretsCommands) runMove(ctx context.Context, w workspace.Workspace, fingerprint, name string) error {
	if err := keyring.CheckName(name); name != "" && err != nil {
		return misuse(err)
	}
	moved, err := choice.Move(ctx, a.machine, w, strings.ToLower(fingerprint), name)
	if err == nil {
		a.ui.Emit(moved)
		a.ui.Done(fmt.Sprintf("the value is in the keyring as %s, and %s now says ${%[1]s}", moved.Name, moved.Path))
		a.ui.Notice("the keyring is not part of the backup", "read the value with `openclaw ws secrets get "+moved.Name+"`, or pass it on with `openclaw ws secrets exec`")
	}
	return err
}

type secretDocument struct {
	Name  string `json:"name"`
	Value string `json:"value,omitempty"`
}

// namedSecret returns a command on one secret. run returns the value, if it is to be shown.
func (a secretsCommands) namedSecret(h help, run func(name string) (string, error)) *cobra.Command {
	return a.leaf(h, cobra.ExactArgs(1), func(_ context.Context, args []string) error {
		if err := keyring.CheckName(args[0]); err != nil {
			return misuse(err)
		}
		value, err := run(args[0])
		if err == nil {
			a.ui.Emit(secretDocument{args[0], value})
		}
		return err
	})
}

func (a secretsCommands) runSecretSet(name string) (string, error) {
	value, err := a.prompt.readSecret("Value of " + name + ": ")
	if err != nil {
		return "", err
	}
	if err = a.machine.Keyring().SetSecret(name, value); err == nil {
		a.ui.Done(name + " is in the keyring")
	}
	return "", err
}

func (a secretsCommands) runSecretGet(name string) (string, error) {
	value, err := a.machine.Keyring().Secret(name)
	if err == nil {
		_, err = fmt.Fprintln(a.ui.Content(), value)
	}
	return value, err
}

func (a secretsCommands) runSecretRemove(name string) (string, error) {
	err := a.machine.Keyring().RemoveSecret(name)
	if err == nil {
		a.ui.Done(name + " is removed")
	}
	return "", err
}

func (a secretsCommands) runSecretList(context.Context, []string) error {
	names, err := a.machine.Keyring().Names()
	if err != nil {
		return err
	}
	a.ui.Emit(struct {
		Secrets []string `json:"secrets"`
	}{names})
	for _, name := range names {
		a.ui.Text(name)
	}
	return nil
}

func (a secretsCommands) runExec(_ context.Context, argv []string) error {
	names, err := a.machine.Keyring().Names()
	pairs := make([]string, len(names))
	for i, name := range names {
		value, getErr := a.machine.Keyring().Secret(name)
		pairs[i], err = name+"="+value, cmp.Or(err, getErr)
	}
	program, lookErr := exec.LookPath(argv[0])
	if err := cmp.Or(err, lookErr); err != nil {
		return err
	}
	return become(program, argv[1:], setenv(a.machine.Host.Env, pairs...))
}
