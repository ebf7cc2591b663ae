package cmd

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"openclaw-ws/openclaw/cmd/ui"
	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/internal/fault"
	"openclaw-ws/openclaw/internal/text"
	"openclaw-ws/openclaw/scheduler"
	"openclaw-ws/openclaw/workspace/backup"
)

func (a *app) migrateCommand() *cobra.Command {
	var o backup.MigrateOptions
	c := a.leaf(help{
		use: "migrate URL", short: "Bring every workspace to this machine",
		long: `Each is built beside its place, checked, and then renamed. What was there is set aside,
never deleted. --agent brings one agent, and --workspace puts one in a folder of your choice.`,
		example: "openclaw ws migrate git@github.com:you/agent.git",
	}, cobra.MaximumNArgs(1), func(ctx context.Context, args []string) error { return a.runMigrate(ctx, first(args), o) })
	c.ValidArgsFunction = nil
	c.Flags().StringVar(&o.Branch, "branch", "", "bring only the remote branch `NAME`")
	c.Flags().BoolVar(&o.AllowPublic, "allow-public", false, "let later backups go to a remote that anyone can read")
	return c
}

func (a *app) runMigrate(ctx context.Context, url string, o backup.MigrateOptions) error {
	if fallback := a.DefaultRemote(a.Config.Workspaces()[0]); url == "" && disk.Exists(fallback) {
		return misuse(fault.Errorf("the URL of the backup is missing").Fix("for the one on this disk, run `openclaw ws migrate %s`", text.ShellQuote(fallback)))
	} else if url == "" {
		return misuse(fault.Errorf("the URL of the backup is missing"))
	}
	address, err := a.parseRemote(url)
	if err != nil {
		return err
	}
	o.Only, o.Dir = a.agent, a.dir
	all, err := a.Migrate(ctx, address, o)
	var results []*backup.Result
	var spec string
	var sync bool
	for _, m := range all {
		a.printMigrated(m)
		results, spec, sync = append(results, m.Result), cmp.Or(spec, m.Schedule), sync || m.Sync
	}
	if err != nil {
		return err
	}
	a.ui.Emit(workspaces[*backup.Migrated]{all})
	if all[0].Error == nil {
		a.ui.Text("Not part of a backup, so set these up again: the config (openclaw.json), credentials and chat sessions.")
		if spec != "" && !a.scheduleHealth().Running && a.confirm("The old machine backed up on the schedule \""+spec+"\". Do so here too?") {
			return cmp.Or(a.runEnable(ctx, spec, sync), outcome(results...))
		} else if !a.scheduleHealth().Running {
			a.ui.Advice("To schedule backups here, run `" + scheduler.EnableCommand(cmp.Or(spec, scheduler.DefaultSpec), sync) + "`")
		}
	}
	return outcome(results...)
}

func (a *app) printMigrated(m *backup.Migrated) {
	if m.Commit != "" {
		a.ui.Done(fmt.Sprintf("%s: %s at %s are now in %s", m.Agent, text.Count(m.Files, "file"), m.Commit[:10], m.Path))
	}
	if m.SetAside != "" {
		a.ui.Important(ui.Plain.Of("  What was there has been set aside in " + m.SetAside))
	}
	for _, list := range []struct {
		title string
		names []string
	}{
		{"Held back on the old machine, so missing or out of date here:", m.NotBrought},
		{"These mention the old home folder " + m.OldHome + ":", m.MentionsHome},
		{"Other machines have unmerged work, which `openclaw ws sync` brings in:", m.Unmerged},
	} {
		for i, name := range list.names {
			if i == 0 {
				a.ui.Advice("  " + list.title)
			} else if i == 50 {
				a.ui.Text("    and more; --json lists them all")
				break
			}
			a.ui.Text("    " + name)
		}
	}
	a.problems(m.Result)
}
