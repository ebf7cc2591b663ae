package backup

import (
	"cmp"
	"context"
	"slices"
	"time"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/gitops/remote"
	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/internal/fault"
	"openclaw-ws/openclaw/internal/text"
	"openclaw-ws/openclaw/workspace"
)

// Status answers "am I safe?" for one workspace. Its Changes are those that wait for a backup.
type Status struct {
	*Result
	Healthy  bool       `json:"healthy"`
	LastPush *time.Time `json:"last_push"`
	Days     []Outcome  `json:"days"` // the last 30, oldest first
}

// Status is a backup stopped before it writes. It uses no network. With a working
// schedule, changes that wait for its next run are in order.
func (m *Machine) Status(ctx context.Context, w workspace.Workspace, scheduled bool) *Status {
	status := &Status{Result: newResult(w), Days: []Outcome{}}
	err := m.read(w, func(j *job) error {
		status.Result = j.Result
		for day := chartDays - 1; day >= 0; day-- {
			status.Days = append(status.Days, cmp.Or(j.journal.Days[time.Now().AddDate(0, 0, -day).Format(time.DateOnly)], NoRun))
		}
		status.LastPush = j.lastPush()
		if err := j.preview(ctx, Options{}); err != nil {
			return err
		}
		return j.judge(scheduled)
	})
	status.Error = fault.Describe(err)
	status.Healthy = status.Problem() == nil
	return status
}

func (j *job) lastPush() *time.Time {
	when := j.journal.LastPush.Truncate(time.Second)
	if j.journal.Remote == j.Remote && !when.IsZero() {
		return &when
	}
	known, _ := j.repo.Ref(trackingPrefix + j.Branch) // damage shows in the preview
	if commit, err := j.repo.Commit(known); err == nil {
		return &commit.When
	}
	return nil
}

func (j *job) judge(scheduled bool) (err error) {
	j.Losses = j.journal.Losses
	for _, problem := range []*fault.Problem{j.journal.LastError, j.journal.VerifyProblem} {
		if problem != nil && j.journal.Remote == j.Remote {
			prefix := "the last backup failed: "
			if problem == j.journal.VerifyProblem {
				prefix = "the last verify failed: "
			}
			j.warn(prefix+problem.Message, problem.Remedy)
		}
	}
	for name, sealed := range j.readSeals() {
		if sealed.Locked && disk.Exists(j.ws.File(sealedPath(name))) {
			j.notice("the vault has files that are still locked, and so missing or out of date here", "run "+j.command("vault unlock"))
		}
	}
	address, err := j.address()
	if err != nil {
		return err
	}
	if address.Kind == remote.Path && !disk.Exists(address.Path) && !disk.Exists(address.Path+".git") && j.journal.LastError == nil {
		j.warn("the remote "+address.Path+" is not there", "mount that disk; if the repository is gone for good, "+j.command("init")+" creates it again")
	}
	tip, _ := gitops.ParseHash(j.Commit)
	if j.Pushed, err = j.judgeKnown(tip); err != nil {
		return err
	}
	if j.Pushed = j.Pushed && !tip.IsZero() && slices.Contains([]string{"", j.Remote}, j.journal.Remote); !j.Pushed {
		j.warn("the remote does not have the latest backup", "run "+j.command("backup"))
	} else if len(j.Changes) > 0 && !scheduled {
		j.warn(text.Count(len(j.Changes), "change")+" not backed up, and no schedule is running", "run "+j.command("backup")+", or `openclaw ws schedule enable`")
	}
	return nil
}
