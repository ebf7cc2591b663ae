package cmd

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/internal/fault"
	"openclaw-ws/openclaw/internal/host"
	"openclaw-ws/openclaw/internal/json5"
	"openclaw-ws/openclaw/internal/text"
	"openclaw-ws/openclaw/templates"
)

// pluginCommands add ws to the runtime's own command.
type pluginCommands struct{ *app }

func (a pluginCommands) pluginCommand() *cobra.Command {
	c := a.leaf(help{
		use: "plugin DIR", short: "Write the plugin that adds ws to the OpenClaw runtime's own command",
		long:    "It is for machines whose PATH finds the runtime first. Each call then starts Node,\nwhich takes seconds, so the schedule never uses it.",
		example: "openclaw-ws plugin ~/openclaw-ws-plugin",
	}, cobra.ExactArgs(1), a.runPlugin)
	c.ValidArgsFunction = nil
	return c
}

func (a pluginCommands) runPlugin(_ context.Context, args []string) error {
	dir, names := host.Expand(a.machine.Host.Home, args[0]), []string{"package.json", "openclaw.plugin.json", "index.js"}
	for _, name := range names {
		old, err := disk.ReadOptional(filepath.Join(dir, name))
		isForeign := old != nil && !strings.Contains(string(old), `"openclaw-ws"`)
		if err != nil || isForeign {
			return fault.Errorf("%s already has a %s of its own", dir, name).Fix("name a new folder")
		}
	}
	binary, err := a.machine.Binary()
	if err != nil {
		return err
	}
	for _, name := range names {
		content := strings.Replace(templates.Read("plugin/"+name), "@BINARY@", json5.Quote(binary), 1)
		if err := disk.WriteFile(filepath.Join(dir, name), []byte(content), 0o644); err != nil {
			return err
		}
	}
	a.ui.Emit(pathDocument{dir})
	a.ui.Done("wrote the plugin to " + dir)
	a.ui.Text("Install it with: openclaw plugins install " + text.ShellQuote(dir) + " --force --accept-capabilities")
	return nil
}
