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

// Daemon runs tasks on a schedule, and catches up on the runs that it missed.
type Daemon struct {
	Spec  Spec
	Dir   string        // for its lock and state
	Tasks func() []Task // asked afresh each time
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
	cancel()
	if errors.Is(err, context.DeadlineExceeded) {
		return fault.Errorf("a schedule is already running").Fix("`openclaw ws schedule status` shows it")
	}
	if err != nil {
		return err
	}
	defer unlock()
	d.now = func() time.Time { return time.Now().Round(0) } // without the monotonic reading, which ignores sleep
	d.load()

	timer, err := d.newTimer(ctx)
	if err != nil {
		return err
	}
	d.Log.Info("started", "schedule", d.Spec.String(), "pid", os.Getpid())
	timer.Start()
	<-ctx.Done()
	err = timer.Shutdown()
	d.running.Wait()
	d.state.Stopped = true
	d.save()
	d.Log.Info("stopped")
	return err
}

// newTimer has two jobs. One is the schedule itself. The other goes by the wall clock, and starts what
// is overdue: gocron's timers stand still while a machine sleeps, and know nothing of earlier runs or retries.
func (d *Daemon) newTimer(ctx context.Context) (gocron.Scheduler, error) {
	const catchUpEvery = 5 * time.Second
	timer, err := gocron.NewScheduler()
	if err != nil {
		return nil, err
	}
	_, err = timer.NewJob(d.Spec.job(), gocron.NewTask(func() { d.start(ctx, taskState.isIdle) }), gocron.WithCronImplementation(d.Spec))
	if err != nil {
		return nil, err
	}
	_, err = timer.NewJob(gocron.DurationJob(catchUpEvery), gocron.NewTask(func() { d.catchUp(ctx) }),
		gocron.WithSingletonMode(gocron.LimitModeReschedule), gocron.WithStartAt(gocron.WithStartImmediately()))
	return timer, err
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

// isIdle reports whether a task is not running, and has not been caught up on this very moment.
func (t taskState) isIdle(now time.Time) bool {
	return t.Running.IsZero() && now.Sub(t.LastRun).Abs() > time.Second/2
}

func (t taskState) isOverdue(spec Spec, now time.Time) bool {
	clockWasSetBack := now.Before(t.LastRun.Add(-time.Minute))
	isRetryDue := t.Failures > 0 && !now.Before(t.RetryAt)
	wasMissed := t.LastRun.IsZero() || !now.Before(spec.Next(t.LastRun))
	return t.Running.IsZero() && (wasMissed || clockWasSetBack || isRetryDue)
}

func (d *Daemon) catchUp(ctx context.Context) {
	d.start(ctx, func(task taskState, now time.Time) bool { return task.isOverdue(d.Spec, now) })
}

// start runs the tasks that are due, each by itself, so that one that hangs holds up no other.
func (d *Daemon) start(ctx context.Context, isDue func(taskState, time.Time) bool) {
	tasks := d.Tasks()
	d.mu.Lock()
	defer d.mu.Unlock()
	changed, now := d.forgetOthers(ctx, tasks), d.now()
	for _, task := range tasks {
		own := d.state.Tasks[task.Name]
		if !isDue(own, now) || ctx.Err() != nil {
			continue
		}
		own.Running, changed = now, true
		d.state.Tasks[task.Name] = own
		d.running.Go(func() { d.finish(ctx, task.Name, guarded(ctx, task)) })
	}
	if changed {
		d.save()
	}
}

// forgetOthers drops the state of the tasks that are gone, which ends their problems, and reports whether there were any.
func (d *Daemon) forgetOthers(ctx context.Context, tasks []Task) bool {
	count := len(d.state.Tasks)
	for name, old := range d.state.Tasks {
		if !old.Running.IsZero() || slices.ContainsFunc(tasks, func(task Task) bool { return task.Name == name }) {
			continue
		}
		delete(d.state.Tasks, name)
		if old.Problem != "" {
			d.running.Go(func() { d.alert(ctx, name, nil) })
		}
	}
	return len(d.state.Tasks) < count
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
	}
	if err != nil {
		d.Log.Error("run had a problem", "workspace", name, "error", err, "remedy", fault.Describe(err).Remedy)
	} else {
		d.Log.Info("backed up", "workspace", name, "took", now.Sub(old.Running).Round(time.Millisecond).String())
	}
	// A failure that goes on is one problem, however its wording varies.
	isFirstFailure := next.Failures == 1
	isNews := next.Failures == 0 && next.Problem != old.Problem
	if isFirstFailure || isNews {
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
		event.Event = "problem"
		event.Message = problem.Message
		event.Remedy = problem.Remedy
	}
	if err := d.Alert(ctx, event); err != nil {
		d.Log.Warn("cannot alert", "error", err)
	}
}
