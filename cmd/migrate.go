package cmd

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"openclaw-ws/openclaw/cmd/ui"
	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/internal/fault"
	"openclaw-ws/openclaw/internal/text"
	"openclaw-ws/openclaw/scheduler"
	"openclaw-ws/openclaw/workspace/enrol"
	"openclaw-ws/openclaw/workspace/report"
)

// migrateCommands bring workspaces to this machine.
type migrateCommands struct{ *app }

func (a migrateCommands) migrateCommand() *cobra.Command {
	var o enrol.MigrateOptions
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

func (a migrateCommands) runMigrate(ctx context.Context, url string, o enrol.MigrateOptions) error {
	if fallback := a.machine.DefaultRemote(a.machine.Config.Workspaces()[0]); url == "" && disk.Exists(fallback) {
		return misuse(fault.Errorf("the URL of the backup is missing").Fix("for the one on this disk, run `openclaw ws migrate %s`", text.ShellQuote(fallback)))
	} else if url == "" {
		return misuse(fault.Errorf("the URL of the backup is missing"))
	}
	address, err := parseRemote(a.machine.Host, url)
	if err != nil {
		return err
	}
	o.Only, o.Dir = a.selector.agent, a.selector.dir
	all, err := enrol.Migrate(ctx, a.machine, address, o)
	var results []*report.Result
	var spec string
	var sync bool
	for _, m := range all {
		a.printMigrated(m)
		results = append(results, m.Result)
		spec, sync = cmp.Or(spec, m.Schedule), sync || m.Sync
	}
	if err != nil {
		return err
	}
	a.ui.Emit(workspaces[*enrol.Migrated]{all})
	if all[0].Error == nil {
		a.ui.Text("Not part of a backup, so set these up again: the config (openclaw.json), credentials, scheduled (cron) jobs and chat sessions.")
		if spec != "" && !scheduleHealth(a.machine).Running && a.prompt.confirm("The old machine backed up on the schedule \""+spec+"\". Do so here too?") {
			if err := scheduleCommands(a).runEnable(ctx, spec, sync); err != nil {
				a.ui.Attention(fault.Describe(err).Message, fault.Describe(err).Remedy)
			}
		} else if !scheduleHealth(a.machine).Running {
			a.ui.Advice("To schedule backups here, run `" + scheduler.EnableCommand(cmp.Or(spec, scheduler.DefaultSpec), sync) + "`")
		}
	}
	if err := outcome(results...); err != nil || !slices.ContainsFunc(results, func(r *report.Result) bool { return r.CoreGap() != nil }) {
		return err
	}
	return exitAttention
}

func (a migrateCommands) printMigrated(m *enrol.Migrated) {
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
	a.print.problems(m.Result)
	a.print.minorGaps(m.NotCovered)
}
