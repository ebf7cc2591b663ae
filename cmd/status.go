package cmd

import (
	"context"
	"slices"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"openclaw-ws/openclaw/cmd/ui"
	"openclaw-ws/openclaw/internal/text"
	"openclaw-ws/openclaw/scheduler"
	"openclaw-ws/openclaw/workspace/backup"
	"openclaw-ws/openclaw/workspace/coverage"
	"openclaw-ws/openclaw/workspace/report"
)

// statusCommands say whether the work is safe.
type statusCommands struct{ *app }

func (a statusCommands) statusCommand() *cobra.Command {
	return a.leaf(help{
		use: "status", short: "Answer \"am I safe?\", without the network",
		long: `The exit code is 3 when work is unpushed or held back, part of the agent is in no backup,
the last backup or verify failed, or the schedule is dead or overdue.
Changes that wait for a running schedule are in order.`,
		example: "openclaw ws status\nopenclaw ws status --json",
	}, cobra.NoArgs, func(ctx context.Context, _ []string) error { return a.runStatus(ctx) })
}

func (a statusCommands) runStatus(ctx context.Context) error {
	targets, err := a.selector.each()
	if err != nil {
		return err
	}
	document := struct {
		workspaces[*backup.Status]
		Schedule scheduler.Health `json:"schedule"`
	}{Schedule: scheduleHealth(a.machine)}
	for i, w := range targets {
		status := backup.StatusOf(ctx, a.machine, w, document.Schedule.Running)
		if problem := document.Schedule.Problem; problem != nil {
			status.Healthy, status.Warnings = false, append(status.Warnings, *problem)
		}
		document.Workspaces = append(document.Workspaces, status)
		if !status.Healthy {
			err = exitAttention
		}
		if i > 0 {
			a.ui.Text("")
		}
		a.printStatus(status, document.Schedule)
	}
	a.ui.Emit(document)
	return err
}

func (a statusCommands) printStatus(s *backup.Status, schedule scheduler.Health) {
	if s.Healthy {
		verdict := " is safe"
		if slices.ContainsFunc(s.NotCovered, func(gap report.Gap) bool { return gap.What == coverage.TheRemote }) {
			verdict = " is backed up, but only on this disk"
		}
		a.ui.Line(ui.Green.Of("✓ "), ui.Bold.Of(s.Agent+verdict), ui.Dim.Of("  "+a.print.show(s.Path)))
	} else {
		a.ui.Important(ui.Red.Of("✗ "), ui.Bold.Of(s.Agent+" needs you"), ui.Dim.Of("  "+a.print.show(s.Path)))
	}
	if s.Error != nil {
		s.Warnings = append(s.Warnings, *s.Error)
	}
	if s.Remote != "" {
		a.print.field("Remote", ui.Plain.Of(a.print.show(s.Remote)+" ("+s.Branch+")"))
		a.print.field("Last push", ui.Plain.Of(ago(s.LastPush)))
		a.print.field("Verified", ui.Plain.Of(ago(s.LastVerify)))
		a.print.field("Schedule", ui.Plain.Of(describeSchedule(schedule)))
		a.print.field("30 days", chart(s.Days)...)
	}
	if len(s.LeftOut) > 0 {
		a.print.field("Left out", ui.Plain.Of(leftOut(s.LeftOut)))
	}
	if len(s.Sealed) > 0 {
		a.print.field("Vault", ui.Plain.Of(text.SomeOf(s.Sealed)))
	}
	if len(s.Changes) > 0 {
		a.print.field("Pending", ui.Plain.Of(report.Summary(s.Changes)))
		a.print.changes(s.Changes, 10)
	}
	a.print.problems(&report.Result{Held: s.Held, Losses: s.Losses, NotCovered: s.NotCovered, Notes: s.Notes})
	a.print.minorGaps(s.NotCovered)
}

func ago(t *time.Time) string {
	if t == nil {
		return "never"
	}
	return t.Local().Format("2006-01-02 15:04") + " (" + humanize.Time(*t) + ")"
}

// chart has one mark for each day, that tells how it ended even without colour.
func chart(days []backup.Outcome) []ui.Span {
	marks := map[backup.Outcome]ui.Span{
		backup.NoRun: ui.Dim.Of("·"), backup.Good: ui.Green.Of("■"), backup.NeedsYou: ui.Yellow.Of("!"), backup.Failed: ui.Red.Of("x"),
	}
	spans := make([]ui.Span, len(days))
	for i, day := range days {
		spans[i] = marks[day]
	}
	return append(spans, ui.Dim.Of(" today"))
}
