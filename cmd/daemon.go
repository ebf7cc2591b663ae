package cmd

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"openclaw-ws/openclaw/internal/fault"
	"openclaw-ws/openclaw/scheduler"
	"openclaw-ws/openclaw/workspace"
	"openclaw-ws/openclaw/workspace/config"
	"openclaw-ws/openclaw/workspace/machine"
	"openclaw-ws/openclaw/workspace/recovery"
)

// daemon wires the scheduler to backups.
type daemon struct {
	*app
	verb     string
	binary   string
	log      *slog.Logger
	settings atomic.Pointer[config.Settings] // the last that could be read
	hadWork  bool
}

func daemonCommand(a *app) *cobra.Command {
	var sync bool
	var env []string
	c := help{
		use: "run [SPEC]", short: "Run the schedule in the foreground",
		long:    "This is what the service runs, and what a container should. It covers every initialised\nworkspace, and ends cleanly on SIGTERM.\n\n" + specHelp,
		example: "openclaw ws schedule run 15m",
	}.command()
	c.Args = cobra.MaximumNArgs(1)
	c.RunE = func(c *cobra.Command, args []string) error {
		a.started, a.machine.Host.Env = true, setenv(a.machine.Host.Env, env...)
		// A broken configuration is something to alert about, not to stop for.
		if err := a.load(); a.machine.Config == nil {
			return err
		} else if err == nil {
			if _, err := a.selector.one(); err != nil {
				return err
			}
		}
		return runDaemon(c.Context(), a, specOf(args), sync)
	}
	c.Flags().BoolVar(&sync, "sync", false, "run sync instead of backup")
	c.Flags().StringArrayVar(&env, "env", nil, "set `KEY=VALUE`, for a service manager that cannot")
	return c
}

func runDaemon(ctx context.Context, a *app, typed string, sync bool) error {
	spec, err := scheduler.ParseSpec(typed)
	if err != nil {
		return misuse(err)
	}
	d := &daemon{app: a, verb: "backup"}
	if sync {
		d.verb = "sync"
	}
	if d.binary, err = a.machine.Binary(); err != nil {
		return err
	}
	d.settings.Store(&config.Settings{Notify: true})
	var log io.Writer = os.Stderr
	if a.ui.Quiet {
		log = io.Discard
	}
	dir := scheduleDir(a.machine)
	d.log = scheduler.NewLog(dir, log)
	err = (&scheduler.Daemon{Spec: spec, Dir: dir, Tasks: d.tasks, Alert: d.alert, AllGood: d.ping, Log: d.log}).Run(ctx)
	if err == nil {
		a.ui.Emit(scheduler.Check(dir, time.Now()))
	}
	return err
}

// tasks reads the configuration afresh, so that new workspaces and settings are picked up.
func (d *daemon) tasks() []scheduler.Task {
	err := d.load()
	if d.machine.Config.Settings.Timeout > 0 {
		d.settings.Store(new(d.machine.Config.Settings))
	}
	var targets []workspace.Workspace
	if err == nil && d.selector.chosen() {
		targets, err = d.selector.each()
	} else if err == nil {
		targets = d.machine.Covered()
	}
	d.hadWork = d.hadWork || len(targets) > 0
	if err == nil && d.hadWork && len(targets) == 0 {
		err = fault.Errorf("the workspaces are gone").Fix("bring them back with `openclaw ws migrate URL`")
	}
	if err != nil {
		return []scheduler.Task{{Name: "configuration", Run: func(context.Context) error { return err }}}
	}
	tasks := make([]scheduler.Task, len(targets))
	for i, w := range targets {
		// The configuration is read again while tasks run, so each has its own.
		m := &machine.Machine{Host: d.machine.Host, Config: d.machine.Config, Progress: d.machine.Progress}
		tasks[i] = scheduler.Task{Name: w.Agent, Run: func(ctx context.Context) error { return d.runOne(ctx, w, recovery.IsVerifyDue(m, w)) }}
	}
	return tasks
}

// runChild runs a job in a process of its own, so that a crash, a hang and its memory all end with the run.
func (d *daemon) runChild(ctx context.Context, w workspace.Workspace, verb string) (*recovery.Verified, error) {
	argv := d.ownCommand(d.binary, verb, "--json", "--workspace", w.Path)
	child := exec.CommandContext(ctx, argv[0], argv[1:]...)
	child.Env, child.WaitDelay = d.machine.Host.Env, 3*time.Second
	child.Cancel = func() error { return child.Process.Signal(syscall.SIGTERM) }
	var stderr strings.Builder
	child.Stderr = &stderr
	out, runErr := child.Output()
	var document workspaces[*recovery.Verified] // a backup's result is the same, with fewer fields
	if json.Unmarshal(out, &document) != nil || len(document.Workspaces) != 1 {
		said, _, _ := strings.Cut(stderr.String(), "\n")
		return nil, fault.Errorf("the %s did not finish: %w %s", verb, cmp.Or(runErr, io.ErrUnexpectedEOF), said).Fix("run %s to see why", w.Command(verb))
	}
	return document.Workspaces[0], nil
}

// runOne backs up, and then proves the backup if that is due.
func (d *daemon) runOne(ctx context.Context, w workspace.Workspace, isVerifyDue bool) error {
	r, err := d.runChild(ctx, w, d.verb)
	if err != nil {
		return err
	}
	for _, loss := range r.Losses { // saved, and so over, but still news
		event := scheduler.Event{Event: "loss", Task: w.Agent, Message: loss.String(), Remedy: "if that is damage, undo it with " + loss.Restore, Time: loss.When}
		d.log.Warn(event.Message, "workspace", w.Agent, "remedy", event.Remedy, "alert_error", d.alert(ctx, event))
	}
	if failure := cmp.Or(r.Error, r.PushError); failure != nil {
		return fault.Errorf("%s", failure.Message).Fix("%s", failure.Remedy)
	}
	problem := r.Problem()
	if gap := r.CoreGap(); problem == nil && gap != nil {
		problem = new(gap.Problem())
	}
	if isVerifyDue {
		verified, err := d.runChild(ctx, w, "verify")
		if err != nil {
			return err
		}
		problem = cmp.Or(verified.Fault, verified.Error, problem) // what the agent wrote meanwhile is no fault
	}
	if problem == nil {
		return nil
	}
	return fault.Errorf("%w: %s", scheduler.ErrNeedsUser, problem.Message).Fix("%s", problem.Remedy)
}

func (d *daemon) alert(ctx context.Context, event scheduler.Event) (err error) {
	settings := d.settings.Load()
	if settings.AlertCommand != "" {
		err = scheduler.RunAlertCommand(ctx, d.machine.Host, settings.AlertCommand, event)
	}
	if settings.Notify {
		scheduler.Notify(ctx, d.machine.Host, event)
	}
	return err
}

func (d *daemon) ping(ctx context.Context) error {
	if url := d.settings.Load().PingURL; url != "" {
		return scheduler.Ping(ctx, url)
	}
	return nil
}
