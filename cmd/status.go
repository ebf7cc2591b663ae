package cmd

import (
	"context"
	"fmt"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"openclaw-ws/openclaw/cmd/ui"
	"openclaw-ws/openclaw/scheduler"
	"openclaw-ws/openclaw/workspace/backup"
)

func (a *app) statusCommand() *cobra.Command {
	return a.leaf(help{
		use: "status", short: "Answer \"am I safe?\", without the network",
		long: `The exit code is 3 when work is unpushed or held back, the last backup failed, or the
schedule is dead or overdue. Changes that wait for a running schedule are in order.`,
		example: "openclaw ws status\nopenclaw ws status --json",
	}, cobra.NoArgs, func(ctx context.Context, _ []string) error { return a.runStatus(ctx) })
}

func (a *app) runStatus(ctx context.Context) error {
	targets, err := a.each()
	if err != nil {
		return err
	}
	document := struct {
		workspaces[*backup.Status]
		Schedule scheduler.Health `json:"schedule"`
	}{Schedule: a.scheduleHealth()}
	for i, w := range targets {
		status := a.Status(ctx, w, document.Schedule.Running)
		if problem := document.Schedule.Problem; problem != nil {
			status.Healthy, status.Warnings = false, append(status.Warnings, *problem)
		}
		if document.Workspaces = append(document.Workspaces, status); !status.Healthy {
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

func (a *app) field(name string, value ...ui.Span) {
	a.ui.Line(append([]ui.Span{ui.Dim.Of(fmt.Sprintf("  %-10s ", name))}, value...)...)
}

func (a *app) printStatus(s *backup.Status, schedule scheduler.Health) {
	if s.Healthy {
		a.ui.Line(ui.Green.Of("✓ "), ui.Bold.Of(s.Agent+" is safe"), ui.Dim.Of("  "+a.show(s.Path)))
	} else {
		a.ui.Important(ui.Red.Of("✗ "), ui.Bold.Of(s.Agent+" needs you"), ui.Dim.Of("  "+a.show(s.Path)))
	}
	if s.Error != nil {
		s.Warnings = append(s.Warnings, *s.Error)
	}
	if s.Remote != "" {
		a.field("Remote", ui.Plain.Of(a.show(s.Remote)+" ("+s.Branch+")"))
		a.field("Last push", ui.Plain.Of(ago(s.LastPush)))
		a.field("Schedule", ui.Plain.Of(describeSchedule(schedule)))
		a.field("30 days", chart(s.Days)...)
	}
	if len(s.LeftOut) > 0 {
		a.field("Left out", ui.Plain.Of(leftOut(s.LeftOut)))
	}
	if len(s.Sealed) > 0 {
		a.field("Vault", ui.Plain.Of(someOf(s.Sealed)))
	}
	if len(s.Changes) > 0 {
		a.field("Pending", ui.Plain.Of(backup.Summary(s.Changes)))
		a.changes(s.Changes, 10)
	}
	a.problems(&backup.Result{Held: s.Held, Losses: s.Losses, Warnings: s.Warnings, Notices: s.Notices})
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
