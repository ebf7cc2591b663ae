package scheduler

import (
	"cmp"
	"time"

	"github.com/gofrs/flock"

	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/internal/fault"
)

// Health is whether the schedule can be relied on.
type Health struct {
	Enabled  bool           `json:"enabled"` // installed as a service
	Running  bool           `json:"running"`
	Spec     string         `json:"spec,omitempty"`
	Sync     bool           `json:"sync,omitempty"`
	LastRun  *time.Time     `json:"last_run"`
	NextRuns []time.Time    `json:"next_runs"`
	Log      string         `json:"log,omitempty"`
	Problem  *fault.Problem `json:"problem,omitempty"`
}

func isRunning(dir string) bool {
	if !disk.Exists(lockPath(dir)) {
		return false
	}
	lock := flock.New(lockPath(dir))
	defer lock.Close()
	free, err := lock.TryRLock()
	return !free && err == nil
}

// Check judges the schedule whose files are in dir. It asks no service manager: what counts is whether runs happen.
func Check(dir string, now time.Time) Health {
	installed, _ := disk.ReadJSON[record](recordPath(dir)) // unreadable is as good as absent
	saved, _ := disk.ReadJSON[state](statePath(dir))
	h := Health{Enabled: installed.Spec != "", Running: isRunning(dir), Sync: installed.Sync, NextRuns: []time.Time{}}
	h.Spec = cmp.Or(installed.Spec, saved.Spec)
	if h.Running {
		h.Spec = cmp.Or(saved.Spec, h.Spec)
	}
	spec, err := ParseSpec(h.Spec)
	if err != nil {
		return h
	}
	h.Log = LogPath(dir)
	var overdue time.Time
	for _, task := range saved.Tasks {
		last := cmp.Or(task.LastRun, saved.Started)
		if !task.LastRun.IsZero() && (h.LastRun == nil || last.Before(*h.LastRun)) {
			h.LastRun = &last
		}
		due := spec.Next(last)
		grace := min(max(2*spec.Next(due).Sub(due), 5*time.Second), 15*time.Minute)
		if busy := h.Running && !task.Running.IsZero() && now.Sub(task.Running) < longestRun; now.Sub(due) > grace && !busy {
			overdue = due
		}
	}
	h.NextRuns = spec.Upcoming(now)
	if spec.every > 0 && h.LastRun != nil && spec.Next(*h.LastRun).After(now) {
		h.NextRuns = spec.Upcoming(*h.LastRun)
	}
	h.Problem = h.judge(installed, saved, overdue)
	return h
}

func (h Health) judge(installed record, saved state, overdue time.Time) *fault.Problem {
	problem := fault.Problem{Remedy: "start it again with `openclaw ws schedule run`, or end it with `openclaw ws schedule disable`"}
	if h.Enabled {
		problem.Remedy = "install it again with `" + EnableCommand(installed.Spec, installed.Sync) + "`; its log is " + h.Log
	}
	switch {
	case h.Enabled && !disk.Exists(installed.Binary):
		problem.Message = "the schedule points at a missing binary, " + installed.Binary
	case h.Enabled && !disk.Exists(installed.File):
		problem.Message = "the schedule's service file is gone: " + installed.File
	case !overdue.IsZero():
		problem.Message = "the schedule is overdue: a backup was due at " + overdue.Local().Format(time.DateTime)
	case !h.Running && (h.Enabled || !saved.Stopped):
		problem.Message = "the schedule is dead: its daemon is not running"
	default:
		return nil
	}
	return &problem
}
