package cmd

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"openclaw-ws/openclaw/cmd/ui"
	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/workspace"
	"openclaw-ws/openclaw/workspace/backup"
)

const whenHelp = `A revision is HEAD~1, a commit, a tag, a date such as 2026-02-01 (its end) or
"2026-02-01 14:30", yesterday, or an age such as 3h or 2d.`

func (a *app) logCommand() *cobra.Command {
	var o backup.LogOptions
	c := a.inWorkspace(help{
		use: "log [PATH...]", short: "List backups, newest first",
		example: "openclaw ws log MEMORY.md\nopenclaw ws log --grep \"dentist\"",
	}, cobra.ArbitraryArgs, func(ctx context.Context, w workspace.Workspace, args []string) (err error) {
		if o.Paths, err = a.relative(w, args); err != nil {
			return err
		}
		return a.runLog(ctx, w, o)
	})
	c.ValidArgsFunction = a.complete(a.SavedPaths)
	c.Flags().StringVar(&o.Grep, "grep", "", "show when a line with `TEXT` appeared or vanished")
	c.Flags().IntVarP(&o.Limit, "limit", "n", 30, "show at most `N` backups; 0 for all")
	return c
}

func (a *app) runLog(ctx context.Context, w workspace.Workspace, o backup.LogOptions) error {
	entries, more, err := a.Log(ctx, w, o)
	if err != nil {
		return err
	}
	a.ui.Emit(struct {
		Commits []backup.LogEntry `json:"commits"`
		More    bool              `json:"more"`
	}{entries, more})
	for _, entry := range entries {
		line := []ui.Span{ui.Yellow.Of(entry.Commit[:10]), ui.Dim.Of("  " + entry.Time.Local().Format("2006-01-02 15:04") + "  " + entry.Machine + "  "), ui.Plain.Of(entry.Subject)}
		if len(entry.Tags) > 0 {
			line = append(line, ui.Cyan.Of("  ["+strings.Join(entry.Tags, ", ")+"]"))
		}
		if a.ui.Line(line...); o.Grep == "" {
			a.changes(entry.Changes, 5)
		}
		for _, match := range entry.Matches {
			mark := map[bool]ui.Span{true: ui.Green.Of("    appeared "), false: ui.Red.Of("    vanished ")}[match.Appeared]
			a.ui.Line(mark, ui.Dim.Of(match.Path+": "), ui.Plain.Of(match.Line))
		}
		for _, name := range entry.Losses {
			a.ui.Line(ui.Red.Of("    ! "+name+" lost most of its lines"), ui.Plain.Of("; undo with "+backup.Command(w, "restore", name, "--at", entry.Commit[:10]+"~1")))
		}
	}
	if more {
		a.ui.Notice("older backups are not shown", "add -n 0 for all")
	} else if len(entries) == 0 {
		a.ui.Notice("no backup matches", "")
	}
	return nil
}

func (a *app) revisions(w workspace.Workspace) []string {
	names := []string{"HEAD", "HEAD~1", "yesterday"}
	entries, _, _ := a.Log(context.Background(), w, backup.LogOptions{Limit: 50}) // completion has nowhere to show an error
	for _, entry := range entries {
		names = append(append(names, entry.Tags...), entry.Commit[:10]+"\t"+entry.Subject)
	}
	return names
}

func (a *app) diffCommand() *cobra.Command {
	var c *cobra.Command
	c = a.inWorkspace(help{
		use: "diff [REV [REV]] [-- PATH...]", short: "Show what changed",
		long:    "It compares the live files with the last backup or with REV, or two revisions with each other.\nSecrets are masked.\n\n" + whenHelp,
		example: "openclaw ws diff\nopenclaw ws diff yesterday -- MEMORY.md",
	}, cobra.ArbitraryArgs, func(ctx context.Context, w workspace.Workspace, args []string) error {
		split := c.ArgsLenAtDash()
		if split < 0 {
			for split = len(args); split > 0 && disk.Exists(w.File(args[split-1])); { // as git, take trailing files for paths
				split--
			}
		}
		paths, err := a.relative(w, args[split:])
		if err != nil {
			return err
		} else if split > 2 {
			return misuse(errors.New("give at most two revisions, and put paths after --"))
		}
		return a.runDiff(ctx, w, args[:split], paths)
	})
	c.ValidArgsFunction = a.complete(func(w workspace.Workspace) []string { return append(a.revisions(w), a.SavedPaths(w)...) })
	return c
}

func (a *app) runDiff(ctx context.Context, w workspace.Workspace, revisions, paths []string) error {
	diffs, err := a.Diff(ctx, w, revisions, paths)
	if err != nil {
		return err
	}
	a.ui.Emit(struct {
		Files []backup.FileDiff `json:"files"`
	}{diffs})
	styles := map[byte]ui.Style{'+': ui.Green, '-': ui.Red, '@': ui.Cyan}
	for _, diff := range diffs {
		if a.ui.Line(ui.Bold.Of(diff.Kind + " " + diff.Path)); diff.Note != "" {
			a.ui.Line(ui.Dim.Of("  (" + diff.Note + ")"))
		}
		for line := range strings.Lines(diff.Patch) {
			a.ui.Line(styles[line[0]].Of(strings.TrimRight(line, "\r\n")))
		}
	}
	if len(diffs) == 0 {
		a.ui.Notice("no differences", "")
	}
	return nil
}
