package cmd

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"openclaw-ws/openclaw/workspace"
	"openclaw-ws/openclaw/workspace/choice"
	"openclaw-ws/openclaw/workspace/report"
)

// ruleCommands say what is in a backup.
type ruleCommands struct{ *app }

const ruleHelp = `PATTERN is one of git's, in quotes. The choice is kept in .openclaw-ignore, which wins over
every other rule, and is added to .gitignore for plain git.`

func (a ruleCommands) includeCommand() *cobra.Command {
	return a.ruleCommand(help{
		use: "include PATH|PATTERN", short: "Back up what is left out",
		long: "The files are still scanned. " + ruleHelp, example: "openclaw ws include logs/decisions.log",
	}, func(ctx context.Context, w workspace.Workspace, target workspace.Target) error {
		if target.Text == "." {
			return misuse(errors.New("that is the whole workspace"))
		}
		return a.print.conclude(choice.Include(ctx, a.machine, w, target), target.Text+" will be backed up")
	})
}

func (a ruleCommands) excludeCommand() *cobra.Command {
	return a.ruleCommand(help{
		use: "exclude PATH|PATTERN", short: "Leave files out of backups",
		long:    "They stay on disk, and in earlier backups. For an agent that has no backup, `exclude .` says that it needs none.\n" + ruleHelp,
		example: "openclaw ws exclude media/videos\nopenclaw ws exclude '*.mp4'",
	}, a.runExclude)
}

func (a ruleCommands) runExclude(ctx context.Context, w workspace.Workspace, target workspace.Target) error {
	if target.Text != "." {
		return a.print.conclude(choice.Exclude(ctx, a.machine, w, target), target.Text+" will be left out of backups")
	}
	if a.machine.Covers(w) {
		return misuse(errors.New("that is the whole workspace"))
	}
	if err := choice.LeaveOut(ctx, a.machine, w); err != nil {
		return err
	}
	return a.print.conclude(report.New(w), "agent "+w.Agent+" is meant to have no backup")
}

func (a ruleCommands) ruleCommand(h help, run func(context.Context, workspace.Workspace, workspace.Target) error) *cobra.Command {
	c := a.inWorkspace(h, cobra.ExactArgs(1), func(ctx context.Context, w workspace.Workspace, args []string) error {
		arg, err := a.selector.preferHere(w, args[0])
		if err != nil {
			return err
		}
		targets, err := a.selector.targets(w, []string{arg})
		if err != nil {
			return err
		}
		return run(ctx, w, targets[0])
	})
	c.ValidArgsFunction = a.complete(a.savedPaths)
	return c
}
