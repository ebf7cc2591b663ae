package cmd

import (
	"fmt"
	"slices"

	"openclaw-ws/openclaw/cmd/ui"
	"openclaw-ws/openclaw/internal/fault"
	"openclaw-ws/openclaw/internal/host"
	"openclaw-ws/openclaw/internal/text"
	"openclaw-ws/openclaw/workspace"
	"openclaw-ws/openclaw/workspace/report"
)

// workspaces is the JSON document of the commands that cover several.
type workspaces[T any] struct {
	Workspaces []T `json:"workspaces"`
}

// outcome turns results into an exit code. A failure wins, then unpushed work, then what needs the user.
func outcome(results ...*report.Result) error {
	switch {
	case slices.ContainsFunc(results, func(r *report.Result) bool { return r.Error != nil }):
		return exitFailed
	case slices.ContainsFunc(results, func(r *report.Result) bool { return r.PushError != nil }):
		return exitUnpushed
	case slices.ContainsFunc(results, func(r *report.Result) bool { return r.Problem() != nil }):
		return exitAttention
	}
	return nil
}

// reporter prints results.
type reporter struct {
	ui   *ui.Printer
	home string
}

func (p reporter) show(path string) string { return host.Abbreviate(p.home, path) }

func (p reporter) field(name string, value ...ui.Span) {
	p.ui.Line(append([]ui.Span{ui.Dim.Of(fmt.Sprintf("  %-10s ", name))}, value...)...)
}

// conclude reports a job in one workspace. done is the line for its success.
func (p reporter) conclude(r *report.Result, done string) error {
	p.ui.Emit(workspaces[*report.Result]{[]*report.Result{r}})
	if r.Error == nil {
		p.ui.Done(done)
	}
	p.problems(r)
	return outcome(r)
}

// reportBackup prints what a backup, or a job that ends in one, did.
func (p reporter) reportBackup(r *report.Result) {
	saved := "nothing changed"
	if len(r.Changes) > 0 {
		saved = "saved " + report.Summary(r.Changes)
	} else if len(r.Held) > 0 || len(r.Written) > 0 {
		saved = "nothing new to save"
	}
	if len(r.Sealed) > 0 {
		saved += ", " + text.Grouped(len(r.Sealed)) + " sealed in the vault"
	}
	if r.Pushed && r.Error == nil {
		p.ui.Done(fmt.Sprintf("%s: %s; %s is on %s", r.Agent, saved, r.Commit[:10], p.show(r.Remote)))
	} else if r.Commit != "" && r.Error == nil {
		p.ui.Attention(fmt.Sprintf("%s: %s; %s is on this machine only, not pushed yet", r.Agent, saved, r.Commit[:10]), "")
	}
	p.problems(r)
}

// problems prints all in a result that is not its success.
func (p reporter) problems(r *report.Result) {
	p.held(r.Held)
	for _, loss := range r.Losses {
		p.ui.Attention(loss.String(), "if that is damage, undo it with "+loss.Restore)
	}
	for _, gap := range r.NotCovered {
		if gap.Core && !slices.ContainsFunc(r.Warnings, func(warning fault.Problem) bool { return warning.Remedy == gap.Remedy }) {
			p.ui.Attention(gap.Problem().Message, gap.Remedy)
		}
	}
	for _, warning := range r.Warnings {
		p.ui.Attention(warning.Message, warning.Remedy)
	}
	for _, notice := range r.Notices {
		p.ui.Notice(notice.Message, notice.Remedy)
	}
	if r.PushError != nil {
		p.ui.Error(r.Agent+": "+r.PushError.Message, r.PushError.Remedy)
	}
	if r.Error != nil {
		p.ui.Error(r.Agent+": "+r.Error.Message, r.Error.Remedy)
	}
}

// minorGaps prints what is not covered and is no part of the agent's core. With many of a kind, the first stand for the rest.
func (p reporter) minorGaps(gaps []report.Gap) {
	var reasons []string
	byReason := map[string][]report.Gap{}
	for _, gap := range gaps {
		if !gap.Core {
			if byReason[gap.Reason] == nil {
				reasons = append(reasons, gap.Reason)
			}
			byReason[gap.Reason] = append(byReason[gap.Reason], gap)
		}
	}
	for _, reason := range reasons {
		var names []string
		for _, gap := range byReason[reason] {
			names = append(names, gap.What)
		}
		p.ui.Notice("not covered: "+text.SomeOf(names)+": "+reason, byReason[reason][0].Remedy)
	}
}

func yesOrNo(yes bool) string {
	if yes {
		return "yes"
	}
	return "no"
}

func (p reporter) held(files []report.Held) {
	for _, held := range files {
		place := held.Path
		if len(held.Findings) > 0 {
			place = held.Findings[0].Place()
		}
		p.ui.Attention("held back "+place+": "+held.Reason, held.Remedy)
		for _, more := range held.Findings[min(1, len(held.Findings)):min(6, len(held.Findings))] {
			p.ui.Important(ui.Dim.Of(fmt.Sprintf("    also line %d (%s), fingerprint %s", more.Line, more.Rule, more.Fingerprint)))
		}
	}
}

// changes lists at most limit changes, or all if limit is 0.
func (p reporter) changes(changes []report.Change, limit int) {
	styles := map[string]ui.Style{report.Added: ui.Green, report.Modified: ui.Yellow, report.Deleted: ui.Red}
	for i, change := range changes {
		if i == limit && limit > 0 {
			p.ui.Line(ui.Dim.Of("    and " + text.Grouped(len(changes)-i) + " more"))
			break
		}
		p.ui.Line(styles[change.Kind].Of(fmt.Sprintf("    %-9s", change.Kind)), ui.Plain.Of(change.Path))
	}
}

func leftOut(omitted []workspace.Omission) string {
	names := make([]string, len(omitted))
	for i, omission := range omitted {
		names[i] = omission.Path
	}
	return text.SomeOf(names)
}
