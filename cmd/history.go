package cmd

import (
	"context"
	"errors"
	"path"
	"strings"

	"github.com/spf13/cobra"

	"openclaw-ws/openclaw/cmd/ui"
	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/internal/text"
	"openclaw-ws/openclaw/workspace"
	"openclaw-ws/openclaw/workspace/history"
	"openclaw-ws/openclaw/workspace/machine"
)

// historyCommands show earlier backups.
type historyCommands struct{ *app }

const whenHelp = `A revision is HEAD~1, a commit, a tag, a date such as 2026-02-01 (its end) or
"2026-02-01 14:30", yesterday, or an age such as 3h or 2d.`

func (a historyCommands) logCommand() *cobra.Command {
	var o history.LogOptions
	c := a.inWorkspace(help{
		use: "log [PATH...]", short: "List backups, newest first",
		example: "openclaw ws log MEMORY.md\nopenclaw ws log --grep \"dentist\"",
	}, cobra.ArbitraryArgs, func(ctx context.Context, w workspace.Workspace, args []string) (err error) {
		if o.Paths, err = a.selector.relative(w, args); err != nil {
			return err
		}
		return a.runLog(ctx, w, o)
	})
	c.ValidArgsFunction = a.complete(a.savedPaths)
	c.Flags().StringVar(&o.Grep, "grep", "", "show when a line with `TEXT` appeared or vanished")
	c.Flags().IntVarP(&o.Limit, "limit", "n", 30, "show at most `N` backups; 0 for all")
	return c
}

func (a historyCommands) runLog(ctx context.Context, w workspace.Workspace, o history.LogOptions) error {
	log, err := history.ReadLog(ctx, a.machine, w, o)
	if err != nil {
		return err
	}
	a.ui.Emit(log)
	for _, entry := range log.Commits {
		line := []ui.Span{ui.Yellow.Of(entry.Commit[:10]), ui.Dim.Of("  " + entry.Time.Local().Format("2006-01-02 15:04") + "  " + entry.Machine + "  "), ui.Plain.Of(entry.Subject)}
		if len(entry.Tags) > 0 {
			line = append(line, ui.Cyan.Of("  ["+strings.Join(entry.Tags, ", ")+"]"))
		}
		a.ui.Line(line...)
		if o.Grep == "" {
			a.print.changes(entry.Changes, 5)
		}
		for _, match := range entry.Matches {
			mark := ui.Red.Of("    vanished ")
			if match.Appeared {
				mark = ui.Green.Of("    appeared ")
			}
			a.ui.Line(mark, ui.Dim.Of(match.Path+": "), ui.Plain.Of(match.Line))
		}
		for _, flag := range entry.Flags {
			what, undo := " lost most of its lines", w.Command("restore", flag.Path, "--at", flag.Good)
			if path.Ext(flag.Path) == "" {
				what, undo = " lost many files", w.Command("restore", flag.Path)
			}
			a.ui.Line(ui.Red.Of("    ! "+flag.Path+what), ui.Plain.Of("; undo with "+undo))
		}
	}
	if len(log.Unsearched) > 0 {
		a.ui.Notice("sealed versions were not searched: "+text.SomeOf(log.Unsearched), "put the recovery key in "+machine.VaultKeyVariable)
	}
	if log.More {
		a.ui.Notice("older backups are not shown", "add -n 0 for all")
	} else if len(log.Commits) == 0 {
		a.ui.Notice("no backup matches", "")
	}
	return nil
}

func (a historyCommands) revisions(w workspace.Workspace) []string {
	names := []string{"HEAD", "HEAD~1", "yesterday"}
	log, _ := history.ReadLog(context.Background(), a.machine, w, history.LogOptions{Limit: 50}) // completion has nowhere to show an error
	for _, entry := range log.Commits {
		names = append(append(names, entry.Tags...), entry.Commit[:10]+"\t"+entry.Subject)
	}
	return names
}

func (a historyCommands) diffCommand() *cobra.Command {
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
		paths, err := a.selector.targets(w, args[split:])
		if err != nil {
			return err
		} else if split > 2 {
			return misuse(errors.New("give at most two revisions, and put paths after --"))
		}
		return a.runDiff(ctx, w, args[:split], paths)
	})
	c.ValidArgsFunction = a.complete(func(w workspace.Workspace) []string { return append(a.revisions(w), a.savedPaths(w)...) })
	return c
}

func (a historyCommands) runDiff(ctx context.Context, w workspace.Workspace, revisions []string, paths workspace.Selection) error {
	diffs, err := history.Diff(ctx, a.machine, w, revisions, paths)
	if err != nil {
		return err
	}
	a.ui.Emit(struct {
		Files []history.FileDiff `json:"files"`
	}{diffs})
	styles := map[byte]ui.Style{'+': ui.Green, '-': ui.Red, '@': ui.Cyan}
	for _, diff := range diffs {
		a.ui.Line(ui.Bold.Of(diff.Kind + " " + diff.Path))
		if diff.Note != "" {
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
