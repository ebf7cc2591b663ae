package cmd

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"openclaw-ws/openclaw/internal/text"
	"openclaw-ws/openclaw/workspace"
	"openclaw-ws/openclaw/workspace/backup"
)

// forEach runs a job in every covered workspace. One that fails does not stop the rest.
func forEach[T any](a *app, job func(workspace.Workspace) (T, *backup.Result)) error {
	targets, err := a.each()
	if err != nil {
		return err
	}
	documents, results := make([]T, len(targets)), make([]*backup.Result, len(targets))
	for i, w := range targets {
		documents[i], results[i] = job(w)
	}
	a.ui.Emit(workspaces[T]{documents})
	return outcome(results...)
}

func (a *app) backupCommand() *cobra.Command {
	var o backup.Options
	c := a.leaf(help{
		use: "backup", short: "Scan, commit and push",
		long: `A file with a secret, or one that is too large or unreadable, is held back: its last
saved version stays, the rest is saved, and the exit code is 3. If the remote cannot be
reached the commit stands, the exit code is 4, and the next run pushes it.`,
		example: "openclaw ws backup\nopenclaw ws backup -m \"Before the upgrade\" --tag before-upgrade",
	}, cobra.NoArgs, func(ctx context.Context, _ []string) error { return a.runBackup(ctx, o) })
	flags := c.Flags()
	flags.StringVarP(&o.Message, "message", "m", "", "use `MSG` as the commit's subject")
	flags.StringVar(&o.Tag, "tag", "", "call this backup `NAME`, for restore --at")
	flags.BoolVarP(&o.DryRun, "dry-run", "n", false, "show what would be saved, and change nothing")
	flags.BoolVar(&o.AcceptLoss, "accept-loss", false, "record a workspace that was emptied or reset on purpose")
	return c
}

func (a *app) runBackup(ctx context.Context, o backup.Options) error {
	if err := backup.CheckTagName(o.Tag); o.Tag != "" && err != nil {
		return misuse(err)
	}
	return forEach(a, func(w workspace.Workspace) (*backup.Result, *backup.Result) {
		r := a.Backup(ctx, w, o)
		if !o.DryRun {
			a.reportBackup(r)
			return r, r
		} else if r.Error == nil {
			a.ui.Text(r.Agent + ": would save " + backup.Summary(r.Changes))
			a.changes(r.Changes, 0)
		}
		a.problems(r)
		return r, r
	})
}

func (a *app) syncCommand() *cobra.Command {
	return a.leaf(help{
		use: "sync", short: "Merge other machines' work into the live files",
		long: `It backs up, merges three ways, updates the files and pushes. What both machines added
to a note is kept. In a true conflict both versions are kept as files, and the exit code is 3.`,
		example: "openclaw ws sync",
	}, cobra.NoArgs, func(ctx context.Context, _ []string) error {
		return forEach(a, func(w workspace.Workspace) (*backup.Result, *backup.Result) {
			r := a.Sync(ctx, w)
			if len(r.Written) > 0 {
				a.ui.Done(r.Agent + ": brought in " + backup.Summary(r.Written))
				a.changes(r.Written, 10)
			}
			a.reportBackup(r)
			return r, r
		})
	})
}

func (a *app) verifyCommand() *cobra.Command {
	return a.leaf(help{
		use: "verify", short: "Prove that the remote restores to what is here",
		long: `It fetches the backup afresh, checks every object and compares it with the live files.
The exit code is 1 if the remote is corrupt or unreachable, and 3 if it is sound but differs.`,
		example: "openclaw ws verify",
	}, cobra.NoArgs, func(ctx context.Context, _ []string) error {
		return forEach(a, func(w workspace.Workspace) (*backup.Verified, *backup.Result) {
			v := a.Verify(ctx, w)
			if checked := text.Count(v.Objects, "object"); v.Problem() == nil {
				a.ui.Done(fmt.Sprintf("%s: %s restores to what is here (%s checked)", v.Agent, a.show(v.Remote), checked))
			} else if v.Error == nil {
				a.ui.Text(fmt.Sprintf("%s: %s is sound (%s checked), but differs from what is here", v.Agent, a.show(v.Remote), checked))
				a.changes(v.Changes, 10)
			}
			a.problems(v.Result)
			return v, v.Result
		})
	})
}

func (a *app) includeCommand() *cobra.Command {
	return a.pathRuleCommand(help{
		use: "include PATH", short: "Back up a file or folder that is left out",
		long: "It adds a rule to .gitignore. The file is still scanned.", example: "openclaw ws include logs/decisions.log",
	}, a.Include, " will be backed up")
}

func (a *app) excludeCommand() *cobra.Command {
	return a.pathRuleCommand(help{
		use: "exclude PATH", short: "Leave a file or folder out of backups",
		long: "It adds a rule to .gitignore. The files stay on disk, and in earlier backups.", example: "openclaw ws exclude media/videos",
	}, a.Exclude, " will be left out of backups")
}

func (a *app) pathRuleCommand(h help, job func(context.Context, workspace.Workspace, string) *backup.Result, done string) *cobra.Command {
	c := a.inWorkspace(h, cobra.ExactArgs(1), func(ctx context.Context, w workspace.Workspace, args []string) error {
		names, err := a.relative(w, args)
		if err != nil {
			return err
		} else if names[0] == "." {
			return misuse(fmt.Errorf("%s is the whole workspace", args[0]))
		}
		return a.conclude(job(ctx, w, names[0]), names[0]+done)
	})
	c.ValidArgsFunction = a.complete(a.SavedPaths)
	return c
}
