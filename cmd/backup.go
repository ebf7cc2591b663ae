package cmd

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"openclaw-ws/openclaw/internal/text"
	"openclaw-ws/openclaw/workspace"
	"openclaw-ws/openclaw/workspace/backup"
	"openclaw-ws/openclaw/workspace/recovery"
	"openclaw-ws/openclaw/workspace/replica"
	"openclaw-ws/openclaw/workspace/report"
)

// backupCommands save work, and prove that it is saved.
type backupCommands struct{ *app }

// forEach runs a job in every covered workspace. One that fails does not stop the rest.
func (a backupCommands) forEach[T any](job func(workspace.Workspace) (T, *report.Result)) error {
	targets, err := a.selector.each()
	if err != nil {
		return err
	}
	documents, results := make([]T, len(targets)), make([]*report.Result, len(targets))
	for i, w := range targets {
		documents[i], results[i] = job(w)
	}
	a.ui.Emit(workspaces[T]{documents})
	return outcome(results...)
}

func (a backupCommands) backupCommand() *cobra.Command {
	var o backup.Options
	var dryRun bool
	c := a.leaf(help{
		use: "backup", short: "Scan, commit and push",
		long: `A file with a secret, or one that is too large or unreadable, is held back: its last
saved version stays, the rest is saved, and the exit code is 3. If the remote cannot be
reached the commit stands, the exit code is 4, and the next run pushes it.`,
		example: "openclaw ws backup\nopenclaw ws backup -m \"Before the upgrade\" --tag before-upgrade",
	}, cobra.NoArgs, func(ctx context.Context, _ []string) error {
		if dryRun {
			o.Until = backup.Judged
		}
		return a.runBackup(ctx, o)
	})
	flags := c.Flags()
	flags.StringVarP(&o.Message, "message", "m", "", "use `MSG` as the commit's subject")
	flags.StringVar(&o.Tag, "tag", "", "call this backup `NAME`, for restore --at")
	flags.BoolVarP(&dryRun, "dry-run", "n", false, "show what would be saved, and change nothing")
	flags.BoolVar(&o.AcceptLoss, "accept-loss", false, "record a workspace that was emptied or reset on purpose")
	return c
}

func (a backupCommands) runBackup(ctx context.Context, o backup.Options) error {
	if err := replica.CheckTagName(o.Tag); o.Tag != "" && err != nil {
		return misuse(err)
	}
	return a.forEach(func(w workspace.Workspace) (*report.Result, *report.Result) {
		r := backup.Run(ctx, a.machine, w, o)
		if o.Until != backup.Judged {
			a.print.reportBackup(r)
			return r, r
		}
		if r.Error == nil {
			a.ui.Text(r.Agent + ": would save " + report.Summary(r.Changes))
			a.print.changes(r.Changes, 0)
		}
		a.print.problems(r)
		return r, r
	})
}

func (a backupCommands) syncCommand() *cobra.Command {
	var o recovery.SyncOptions
	c := a.leaf(help{
		use: "sync", short: "Merge other machines' work into the live files",
		long: `It backs up, merges three ways, updates the files and pushes. What both machines added
to a note is kept. In a true conflict both versions are kept as files, and the exit code is 3.`,
		example: "openclaw ws sync",
	}, cobra.NoArgs, func(ctx context.Context, _ []string) error {
		return a.forEach(func(w workspace.Workspace) (*report.Result, *report.Result) {
			r := recovery.Sync(ctx, a.machine, w, o)
			if len(r.Written) > 0 {
				a.ui.Done(r.Agent + ": brought in " + report.Summary(r.Written))
				a.print.changes(r.Written, 10)
			}
			a.print.reportBackup(r)
			return r, r
		})
	})
	c.Flags().BoolVar(&o.DropCopies, "drop-copies", false, "delete the conflict copies that nobody has edited; history keeps them")
	return c
}

func (a backupCommands) verifyCommand() *cobra.Command {
	return a.leaf(help{
		use: "verify", short: "Prove that the remote restores to what is here",
		long: `It fetches the backup afresh, checks every object, opens the vault if the key is at hand, and
compares that with every byte of the live files. A remote that lacks objects is repaired from here.
The exit code is 1 if the remote is corrupt or unreachable, and 3 if it is sound but differs.`,
		example: "openclaw ws verify",
	}, cobra.NoArgs, func(ctx context.Context, _ []string) error {
		return a.forEach(func(w workspace.Workspace) (*recovery.Verified, *report.Result) {
			v := recovery.Verify(ctx, a.machine, w)
			if checked := text.Count(v.Objects, "object"); v.Problem() == nil {
				a.ui.Done(fmt.Sprintf("%s: %s restores to what is here (%s checked)", v.Agent, a.print.show(v.Remote), checked))
			} else if v.Error == nil {
				a.ui.Text(fmt.Sprintf("%s: %s is sound (%s checked), but differs from what is here", v.Agent, a.print.show(v.Remote), checked))
				a.print.changes(v.Changes, 10)
			}
			a.print.problems(v.Result)
			a.print.minorGaps(v.NotCovered)
			return v, v.Result
		})
	})
}
