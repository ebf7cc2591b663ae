package backup

import (
	"context"
	"slices"
	"time"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/internal/fault"
	"openclaw-ws/openclaw/internal/text"
	"openclaw-ws/openclaw/workspace"
	"openclaw-ws/openclaw/workspace/machine"
	"openclaw-ws/openclaw/workspace/replica"
	"openclaw-ws/openclaw/workspace/report"
)

// Status answers "am I safe?" for one workspace. Its Changes are those that wait for a backup.
type Status struct {
	*report.Result
	Healthy    bool       `json:"healthy"`
	LastPush   *time.Time `json:"last_push"`
	LastVerify *time.Time `json:"last_verify"`
	Days       []Outcome  `json:"days"` // the last 30, oldest first
}

// StatusOf is a backup stopped before it writes. It uses no network. With a working
// schedule, changes that wait for its next run are in order.
func StatusOf(ctx context.Context, m *machine.Machine, w workspace.Workspace, scheduled bool) *Status {
	status := &Status{Days: []Outcome{}}
	status.Result = Look(m, w, func(s *Session) error {
		status.Days, status.LastPush = s.journal.chart(), s.lastPush()
		if last := s.Store.Ledger().Verified; last.Remote == s.Result.Remote && !last.When.IsZero() {
			status.LastVerify = new(last.When.Truncate(time.Second))
		}
		saved, err := s.Backup(ctx, Options{Until: Judged})
		if err != nil {
			return err
		}
		s.Result.Losses = slices.Concat(s.journal.Losses, s.Result.Losses)
		return s.checkPushed(ctx, saved.Tip, scheduled)
	})
	status.Healthy = status.Problem() == nil && status.CoreGap() == nil
	return status
}

func (s *Session) lastPush() *time.Time {
	if when := s.journal.LastPush; s.journal.Remote == s.Result.Remote && !when.IsZero() {
		return new(when.Truncate(time.Second))
	}
	known, _ := s.Store.Repo.Ref(replica.TrackingPrefix + s.Store.Branch()) // damage shows in the preview
	if commit, err := s.Store.Repo.Commit(known); err == nil {
		return &commit.When
	}
	return nil
}

func (s *Session) checkPushed(ctx context.Context, tip gitops.Hash, scheduled bool) (err error) {
	w, result := s.Store.Workspace, s.Result
	if _, err := s.Replica.Address(); err != nil {
		return err
	}
	if s.standing, err = s.Replica.StandingOf(tip); err != nil {
		return err
	}
	isSameRemote := s.journal.Remote == result.Remote
	result.Pushed = s.standing != replica.Unpushed && (isSameRemote || s.journal.Remote == "")
	if failure := s.journal.LastError; failure != nil && isSameRemote {
		result.Warn("the last backup failed: "+failure.Message, failure.Remedy)
	} else if result.Pushed {
		if problem := fault.Describe(s.Replica.LookAtFolder(ctx, tip)); problem != nil {
			result.Warn(problem.Message, problem.Remedy)
		}
	}
	switch {
	case !result.Pushed:
		result.Warn("the remote does not have the latest backup", "run "+w.Command("backup"))
	case len(result.Changes) > 0 && !scheduled:
		result.Warn(text.Count(len(result.Changes), "change")+" not backed up, and no schedule is running", "run "+w.Command("backup")+", or `openclaw ws schedule enable`")
	}
	return nil
}

// Doubt makes status and the next backup read every file.
func (s *Session) Doubt() { s.journal.Doubted = true }
