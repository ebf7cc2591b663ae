package cmd

import (
	"cmp"
	"context"
	"encoding/json"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"openclaw-ws/openclaw/cmd/ui"
	"openclaw-ws/openclaw/secrets"
	"openclaw-ws/openclaw/workspace/config"
)

// configCommands read and change settings.
type configCommands struct{ *app }

const keysHelp = `Keys:
  workspace.path                    the default agent's workspace
  workspace.bootstrap.maxChars      how much of one bootstrap file the agent is given
  workspace.bootstrap.required      the files that must exist
  workspace.bootstrap.optional      the files that may
  agents.ID.workspace               another agent's workspace
  agents.ID.workspaceAccess         rw, ro or none
  agents.defaults.sandbox           true or false
  agents.defaults.userTimezone      the zone that dates daily notes
  ws.maxFileSize                    larger files are held back (95MiB)
  ws.timeout                        how long to wait for a remote (30s)
  ws.notify                         desktop notifications from the schedule (true)
  ws.alertCommand                   a command that gets each alert as JSON on stdin
  ws.pingUrl                        fetched after each good scheduled run

Each is written where it takes effect, in a form that the OpenClaw runtime accepts.`

func (a configCommands) configCommand() *cobra.Command {
	c := group("config", "Read and change settings", "openclaw config get workspace.path",
		a.leaf(help{use: "get KEY", short: "Print the value that is in force", long: keysHelp, example: "openclaw config get workspace.path"}, cobra.ExactArgs(1), a.runGet),
		a.leaf(help{use: "set KEY VALUE", short: "Change one value, and no other byte of the file", example: "openclaw config set workspace.path ~/my-workspace"}, cobra.ExactArgs(2), a.runSet),
		a.leaf(help{use: "unset KEY", short: "Remove one value", example: "openclaw config unset ws.pingUrl"}, cobra.ExactArgs(1), a.runUnset))
	c.Long += "\n\n" + keysHelp
	for _, command := range c.Commands() {
		command.ValidArgsFunction = cobra.FixedCompletions(config.Keys(), cobra.ShellCompDirectiveNoFileComp)
	}
	return c
}

type configDocument struct {
	Key   string          `json:"key"`
	Value json.RawMessage `json:"value"`
}

func (a configCommands) runGet(_ context.Context, args []string) error {
	key := args[0]
	value, err := a.machine.Config.Get(key)
	if err := cmp.Or(err, a.machine.Config.CheckAgents()); err != nil {
		return err
	} else if !config.IsOurs(key) {
		value = maskSettings(key, value)
	}
	a.ui.Emit(configDocument{key, json.RawMessage(value)})
	_ = json.Unmarshal([]byte(value), &value) // a string is printed bare, and all else as JSON
	a.ui.Important(ui.Plain.Of(value))
	return nil
}

// maskSettings hides the runtime's credentials, which live in the same file, however weak they are.
func maskSettings(key, value string) string {
	const credential = `(?i)(token|secret|password|key|authorization)`
	if regexp.MustCompile(credential+`$`).MatchString(key) && value[0] == '"' {
		return `"[secret]"`
	}
	value = regexp.MustCompile(credential+`": "(\\.|[^"\\])+"`).ReplaceAllString(value, `$1": "[secret]"`)
	value = secrets.Mask("config.json", value)
	if !json.Valid([]byte(value)) {
		return `"[secret]"`
	}
	return value
}

func (a configCommands) runSet(ctx context.Context, args []string) error {
	return a.machine.Config.Edit(ctx, func() error {
		written, err := a.machine.Config.Set(args[0], args[1])
		if err == nil {
			a.reportEdit(args[0], "set "+written)
		}
		if now, _ := a.machine.Config.Get(args[0]); err == nil && strings.HasSuffix(args[0], ".workspaceAccess") && strings.Trim(now, `"`) != args[1] {
			a.ui.Notice("it has no effect while the sandbox is off", "turn that on with `openclaw config set agents.defaults.sandbox true`")
		}
		return err
	})
}

func (a configCommands) runUnset(ctx context.Context, args []string) error {
	return a.machine.Config.Edit(ctx, func() error {
		err := a.machine.Config.Unset(args[0])
		if now, unset := a.machine.Config.Get(args[0]); err == nil && unset == nil && config.IsOurs(args[0]) {
			a.reportEdit(args[0], "removed "+args[0]+"; what applies now is "+now)
		} else if err == nil {
			a.reportEdit(args[0], "removed "+args[0])
		}
		return err
	})
}

func (a configCommands) reportEdit(key, done string) {
	a.ui.Emit(struct {
		Key string `json:"key"`
	}{key})
	a.ui.Done(done)
}
