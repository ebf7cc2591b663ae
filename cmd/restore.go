package cmd

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"openclaw-ws/openclaw/internal/host"
	"openclaw-ws/openclaw/workspace"
	"openclaw-ws/openclaw/workspace/recovery"
	"openclaw-ws/openclaw/workspace/report"
)

// restoreCommands bring files back.
type restoreCommands struct{ *app }

func (a restoreCommands) restoreCommand() *cobra.Command {
	var o recovery.RestoreOptions
	c := a.inWorkspace(help{
		use: "restore [PATH|PATTERN...]", short: "Bring files back",
		long: `Without --at, files go back to the last backup, and a deleted or emptied one comes back as it last was.
For a folder or pattern that means all that it has lost, and newer files stay.
With --at, files that did not exist then are removed, unless they are ignored or held.
Today's .gitignore and .openclaw-ws stay unless you name them.
The present state is saved first, so every restore can be undone.

` + whenHelp,
		example: "openclaw ws restore MEMORY.md --at yesterday\nopenclaw ws restore memory/2026-02-01.md\nopenclaw ws restore --at before-upgrade --to ~/old-agent",
	}, cobra.ArbitraryArgs, func(ctx context.Context, w workspace.Workspace, args []string) (err error) {
		if o.Paths, err = a.selector.targets(w, args); err != nil {
			return err
		}
		return a.runRestore(ctx, w, o)
	})
	c.ValidArgsFunction = a.complete(a.savedPaths)
	c.Flags().StringVar(&o.At, "at", "", "go back to the revision `WHEN`")
	c.Flags().StringVar(&o.To, "to", "", "write into `DIR`, and leave the workspace alone")
	c.Flags().BoolVarP(&o.DryRun, "dry-run", "n", false, "show what would change, and change nothing")
	_ = c.RegisterFlagCompletionFunc("at", a.complete(historyCommands(a).revisions))
	return c
}

func (a restoreCommands) runRestore(ctx context.Context, w workspace.Workspace, o recovery.RestoreOptions) error {
	if o.To != "" {
		o.To = host.Expand(a.machine.Host.Home, o.To)
	}
	r, err := recovery.Restore(ctx, a.machine, w, o)
	if err != nil {
		return err
	}
	a.ui.Emit(workspaces[*recovery.Restored]{[]*recovery.Restored{r}})
	switch {
	case len(r.Written) > 0 && o.DryRun:
		a.ui.Text("would restore " + report.Summary(r.Written) + " from " + r.From[:10])
	case len(r.Written) > 0:
		a.ui.Done("restored " + report.Summary(r.Written) + " from " + r.From[:10] + " in " + a.print.show(cmp.Or(o.To, w.Path)))
	case r.Error == nil:
		a.ui.Text("nothing to restore: the files are as they were at " + r.From[:10])
	}
	listed := 20
	if o.DryRun {
		listed = len(r.Written)
	}
	a.print.changes(r.Written, listed)
	if r.Undo != "" {
		a.ui.Advice("To undo it, run " + r.Undo)
	}
	a.print.problems(r.Result)
	return outcome(r.Result)
}
