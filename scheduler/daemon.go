package scheduler

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/go-co-op/gocron/v2"

	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/internal/fault"
)

const (
	firstRetry = 10 * time.Second
	lastRetry  = 15 * time.Minute
	longestRun = 2 * time.Hour
)

// ErrNeedsUser marks a task's problem that running it again would not mend.
var ErrNeedsUser = errors.New("needs attention")

// Task is something to run on the schedule.
type Task struct {
	Name string
	Run  func(context.Context) error
}

// Event is a problem that has started or ended.
type Event struct {
	Event   string    `json:"event"` // "problem", "recovered" or "loss"
	Task    string    `json:"workspace"`
	Message string    `json:"message"`
	Remedy  string    `json:"remedy,omitempty"`
	Time    time.Time `json:"time"`
}

// Daemon runs tasks on a schedule. Whether one is due follows from wall time and its
// last completed run, because timers stand still while a machine sleeps.
type Daemon struct {
	Spec  Spec
	Dir   string        // for its lock and state
	Tasks func() []Task // asked afresh on every tick
	Alert func(context.Context, Event) error
	// AllGood is called after a run that leaves no task with a problem.
	AllGood func(context.Context) error
	Log     *slog.Logger

	now     func() time.Time
	mu      sync.Mutex
	state   state
	running sync.WaitGroup
}

// state is what the daemon keeps on disk, for its own next start and for status.
type state struct {
	Spec    string               `json:"spec"`
	Started time.Time            `json:"started"`
	Stopped bool                 `json:"stopped"` // on request
	Tasks   map[string]taskState `json:"tasks"`
}

type taskState struct {
	LastRun  time.Time `json:"last_run"` // when the last completed run began
	Running  time.Time `json:"running_since,omitzero"`
	Failures int       `json:"failures,omitempty"`
	RetryAt  time.Time `json:"retry_at,omitzero"`
	Problem  string    `json:"problem,omitempty"`
}

func statePath(dir string) string { return filepath.Join(dir, "schedule.json") }
func lockPath(dir string) string  { return filepath.Join(dir, "schedule.lock") }

// Run works until ctx ends, which is no error.
func (d *Daemon) Run(ctx context.Context) error {
	// The wait covers a status command that is looking at the lock.
	waiting, cancel := context.WithTimeout(ctx, time.Second)
	unlock, err := disk.Lock(waiting, lockPath(d.Dir))
	if cancel(); errors.Is(err, context.DeadlineExceeded) {
		return fault.Errorf("a schedule is already running").Fix("`openclaw ws schedule status` shows it")
	} else if err != nil {
		return err
	}
	defer unlock()
	d.now = func() time.Time { return time.Now().Round(0) } // without the monotonic reading, which ignores sleep
	d.load()

	ticker, err := gocron.NewScheduler()
	if err != nil {
		return err
	}
	interval := 5 * time.Second
	if d.Spec.every > 0 {
		interval = min(interval, d.Spec.every/10)
	}
	_, err = ticker.NewJob(gocron.DurationJob(interval), gocron.NewTask(func() { d.tick(ctx) }),
		gocron.WithSingletonMode(gocron.LimitModeReschedule), gocron.WithStartAt(gocron.WithStartImmediately()))
	if err != nil {
		return err
	}
	d.Log.Info("started", "schedule", d.Spec.String(), "pid", os.Getpid())
	ticker.Start()
	<-ctx.Done()
	err = ticker.Shutdown()
	d.running.Wait()
	d.state.Stopped = true
	d.save()
	d.Log.Info("stopped")
	return err
}

func (d *Daemon) load() {
	old, _ := disk.ReadJSON[state](statePath(d.Dir)) // without it, everything is due
	d.state = state{Spec: d.Spec.String(), Started: d.now(), Tasks: map[string]taskState{}}
	for name, task := range old.Tasks {
		task.Running, task.RetryAt = time.Time{}, time.Time{}
		d.state.Tasks[name] = task
	}
	d.save()
}

func (d *Daemon) save() {
	if err := errors.Join(os.MkdirAll(d.Dir, 0o700), disk.CacheJSON(statePath(d.Dir), d.state)); err != nil {
		d.Log.Error("cannot save the schedule's state", "error", err)
	}
}

func (t taskState) due(spec Spec, now time.Time) bool {
	setBack := now.Before(t.LastRun.Add(-time.Minute))
	return t.Running.IsZero() && (t.LastRun.IsZero() || setBack || !now.Before(spec.Next(t.LastRun)) || t.Failures > 0 && !now.Before(t.RetryAt))
}

// tick starts the tasks that are due, each by itself, so that one that hangs holds up no other.
func (d *Daemon) tick(ctx context.Context) {
	tasks := d.Tasks()
	d.mu.Lock()
	defer d.mu.Unlock()
	changed, now := false, d.now()
	maps.DeleteFunc(d.state.Tasks, func(name string, old taskState) bool {
		gone := old.Running.IsZero() && !slices.ContainsFunc(tasks, func(task Task) bool { return task.Name == name })
		if changed = changed || gone; gone && old.Problem != "" {
			d.running.Go(func() { d.alert(ctx, name, nil) })
		}
		return gone
	})
	for _, task := range tasks {
		if own := d.state.Tasks[task.Name]; own.due(d.Spec, now) && ctx.Err() == nil {
			own.Running, changed = now, true
			d.state.Tasks[task.Name] = own
			d.running.Go(func() { d.finish(ctx, task.Name, guarded(ctx, task)) })
		}
	}
	if changed {
		d.save()
	}
}

func guarded(ctx context.Context, task Task) (err error) {
	ctx, cancel := context.WithTimeout(ctx, longestRun)
	defer cancel()
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("the run crashed: %v", value)
		}
	}()
	return task.Run(ctx)
}

// finish records a run, and tells the user if that starts or ends a problem.
func (d *Daemon) finish(ctx context.Context, name string, err error) {
	d.mu.Lock()
	old, now := d.state.Tasks[name], d.now()
	next := taskState{LastRun: old.Running}
	switch {
	case ctx.Err() != nil: // cut short by the daemon's end: it is still due
		next, next.Running = old, time.Time{}
	case errors.Is(err, ErrNeedsUser):
		next.Problem = err.Error()
	case err != nil:
		next.Problem, next.Failures = err.Error(), old.Failures+1
		next.RetryAt = now.Add(min(firstRetry<<min(old.Failures, 10), lastRetry))
	}
	d.state.Tasks[name] = next
	allGood := !slices.ContainsFunc(slices.Collect(maps.Values(d.state.Tasks)), func(t taskState) bool { return t.Problem != "" || !t.Running.IsZero() })
	d.save()
	d.mu.Unlock()

	if ctx.Err() != nil {
		return
	} else if err != nil {
		d.Log.Error("run had a problem", "workspace", name, "error", err, "remedy", fault.Describe(err).Remedy)
	} else {
		d.Log.Info("backed up", "workspace", name, "took", now.Sub(old.Running).Round(time.Millisecond).String())
	}
	// A failure that goes on is one problem, however its wording varies.
	if next.Failures == 1 || next.Failures == 0 && next.Problem != old.Problem {
		d.alert(ctx, name, err)
	}
	if allGood {
		if err := d.AllGood(ctx); err != nil {
			d.Log.Warn("cannot ping", "error", err)
		}
	}
}

func (d *Daemon) alert(ctx context.Context, name string, err error) {
	event := Event{Event: "recovered", Task: name, Message: "backups work again", Time: d.now()}
	if problem := fault.Describe(err); problem != nil {
		event.Event, event.Message, event.Remedy = "problem", problem.Message, problem.Remedy
	}
	if err := d.Alert(ctx, event); err != nil {
		d.Log.Warn("cannot alert", "error", err)
	}
}
