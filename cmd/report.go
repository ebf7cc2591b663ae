package cmd

import (
	"fmt"
	"slices"
	"strings"

	"openclaw-ws/openclaw/cmd/ui"
	"openclaw-ws/openclaw/internal/text"
	"openclaw-ws/openclaw/workspace"
	"openclaw-ws/openclaw/workspace/backup"
)

// workspaces is the JSON document of the commands that cover several.
type workspaces[T any] struct {
	Workspaces []T `json:"workspaces"`
}

// outcome turns results into an exit code. A failure wins, then unpushed work, then what needs the user.
func outcome(results ...*backup.Result) error {
	switch {
	case slices.ContainsFunc(results, func(r *backup.Result) bool { return r.Error != nil }):
		return exitFailed
	case slices.ContainsFunc(results, func(r *backup.Result) bool { return r.PushError != nil }):
		return exitUnpushed
	case slices.ContainsFunc(results, func(r *backup.Result) bool { return r.Problem() != nil }):
		return exitAttention
	}
	return nil
}

// conclude reports a job in one workspace. done is the line for its success.
func (a *app) conclude(r *backup.Result, done string) error {
	a.ui.Emit(workspaces[*backup.Result]{[]*backup.Result{r}})
	if r.Error == nil {
		a.ui.Done(done)
	}
	a.problems(r)
	return outcome(r)
}

// reportBackup prints what a backup, or a job that ends in one, did.
func (a *app) reportBackup(r *backup.Result) {
	saved := "nothing changed"
	if len(r.Changes) > 0 {
		saved = "saved " + backup.Summary(r.Changes)
	} else if len(r.Held) > 0 || len(r.Written) > 0 {
		saved = "nothing new to save"
	}
	if len(r.Sealed) > 0 {
		saved += ", " + text.Grouped(len(r.Sealed)) + " sealed in the vault"
	}
	if r.Pushed && r.Error == nil {
		a.ui.Done(fmt.Sprintf("%s: %s; %s is on %s", r.Agent, saved, r.Commit[:10], a.show(r.Remote)))
	} else if r.Commit != "" && r.Error == nil {
		a.ui.Attention(fmt.Sprintf("%s: %s; %s is on this machine only, not pushed yet", r.Agent, saved, r.Commit[:10]), "")
	}
	a.problems(r)
}

// problems prints all in a result that is not its success.
func (a *app) problems(r *backup.Result) {
	a.held(r.Held)
	for _, loss := range r.Losses {
		a.ui.Attention(fmt.Sprintf("%s lost %d of its %s", loss.Path, loss.Lost, text.Count(loss.Lines, "line")), "if that is damage, undo it with "+loss.Restore)
	}
	for _, warning := range r.Warnings {
		a.ui.Attention(warning.Message, warning.Remedy)
	}
	for _, notice := range r.Notices {
		a.ui.Notice(notice.Message, notice.Remedy)
	}
	if r.PushError != nil {
		a.ui.Error(r.Agent+": "+r.PushError.Message, r.PushError.Remedy)
	}
	if r.Error != nil {
		a.ui.Error(r.Agent+": "+r.Error.Message, r.Error.Remedy)
	}
}

func (a *app) held(files []backup.Held) {
	for _, held := range files {
		place := held.Path
		if len(held.Findings) > 0 {
			place = held.Findings[0].Place()
		}
		a.ui.Attention("held back "+place+": "+held.Reason, held.Remedy)
		for _, more := range held.Findings[min(1, len(held.Findings)):min(6, len(held.Findings))] {
			a.ui.Important(ui.Dim.Of(fmt.Sprintf("    also line %d (%s), fingerprint %s", more.Line, more.Rule, more.Fingerprint)))
		}
	}
}

// changes lists at most limit changes, or all if limit is 0.
func (a *app) changes(changes []backup.FileChange, limit int) {
	styles := map[string]ui.Style{backup.Added: ui.Green, backup.Modified: ui.Yellow, backup.Deleted: ui.Red}
	for i, change := range changes {
		if i == limit && limit > 0 {
			a.ui.Line(ui.Dim.Of("    and " + text.Grouped(len(changes)-i) + " more"))
			break
		}
		a.ui.Line(styles[change.Kind].Of(fmt.Sprintf("    %-9s", change.Kind)), ui.Plain.Of(change.Path))
	}
}

// someOf names the first few of a list.
func someOf(names []string) string {
	const limit = 8
	if len(names) <= limit {
		return strings.Join(names, ", ")
	}
	return strings.Join(names[:limit], ", ") + " and " + text.Grouped(len(names)-limit) + " more (--json lists all)"
}

func leftOut(omitted []workspace.Omission) string {
	names := make([]string, len(omitted))
	for i, omission := range omitted {
		names[i] = omission.Path
	}
	return someOf(names)
}
