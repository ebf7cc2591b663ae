package cmd

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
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
	"openclaw-ws/openclaw/workspace/backup"
	"openclaw-ws/openclaw/workspace/config"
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

func (a *app) daemonCommand() *cobra.Command {
	var sync bool
	var env []string
	c := help{
		use: "run [SPEC]", short: "Run the schedule in the foreground",
		long:    "This is what the service runs, and what a container should. It covers every initialised\nworkspace, and ends cleanly on SIGTERM.\n\n" + specHelp,
		example: "openclaw ws schedule run 15m",
	}.command()
	c.Args = cobra.MaximumNArgs(1)
	c.RunE = func(c *cobra.Command, args []string) error {
		a.started, a.Host.Env = true, setenv(a.Host.Env, env...)
		// A broken configuration is something to alert about, not to stop for.
		if err := a.load(); a.Config == nil {
			return err
		} else if err == nil {
			if _, err := a.one(); err != nil {
				return err
			}
		}
		return a.runDaemon(c.Context(), specOf(args), sync)
	}
	c.Flags().BoolVar(&sync, "sync", false, "run sync instead of backup")
	c.Flags().StringArrayVar(&env, "env", nil, "set `KEY=VALUE`, for a service manager that cannot")
	return c
}

func (a *app) runDaemon(ctx context.Context, typed string, sync bool) error {
	spec, err := scheduler.ParseSpec(typed)
	if err != nil {
		return misuse(err)
	}
	d := &daemon{app: a, verb: map[bool]string{false: "backup", true: "sync"}[sync]}
	if d.binary, err = a.Binary(); err != nil {
		return err
	}
	d.settings.Store(&config.Settings{Notify: true})
	var log io.Writer = os.Stderr
	if a.ui.Quiet {
		log = io.Discard
	}
	dir := a.scheduleDir()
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
	if d.Config.Settings.Timeout > 0 {
		d.settings.Store(new(d.Config.Settings))
	}
	var targets []workspace.Workspace
	if err == nil && d.chosen() {
		targets, err = d.each()
	} else if err == nil {
		targets = d.Covered()
	}
	if d.hadWork = d.hadWork || len(targets) > 0; err == nil && d.hadWork && len(targets) == 0 {
		err = fault.Errorf("the workspaces are gone").Fix("bring them back with `openclaw ws migrate URL`")
	}
	if err != nil {
		return []scheduler.Task{{Name: "configuration", Run: func(context.Context) error { return err }}}
	}
	tasks := make([]scheduler.Task, len(targets))
	for i, w := range targets {
		tasks[i] = scheduler.Task{Name: w.Agent, Run: func(ctx context.Context) error { return d.runOne(ctx, w) }}
	}
	return tasks
}

// runOne backs up in a child process, so that a crash, a hang and its memory all end with the run.
func (d *daemon) runOne(ctx context.Context, w workspace.Workspace) error {
	argv := d.ownCommand(d.binary, d.verb, "--json", "--workspace", w.Path)
	child := exec.CommandContext(ctx, argv[0], argv[1:]...)
	child.Env, child.WaitDelay = d.Host.Env, 3*time.Second
	child.Cancel = func() error { return child.Process.Signal(syscall.SIGTERM) }
	var stderr strings.Builder
	child.Stderr = &stderr
	out, runErr := child.Output()
	var document workspaces[*backup.Result]
	if json.Unmarshal(out, &document) != nil || len(document.Workspaces) != 1 {
		said, _, _ := strings.Cut(stderr.String(), "\n")
		return fault.Errorf("the backup did not finish: %w %s", cmp.Or(runErr, io.ErrUnexpectedEOF), said).Fix("run %s to see why", backup.Command(w, d.verb))
	}
	r := document.Workspaces[0]
	for _, loss := range r.Losses { // saved, and so over, but still news
		event := scheduler.Event{Event: "loss", Task: w.Agent, Message: loss.Path + " lost most of its lines", Remedy: "if that is damage, undo it with " + loss.Restore, Time: loss.When}
		d.log.Warn(event.Message, "workspace", w.Agent, "remedy", event.Remedy, "alert_error", d.alert(ctx, event))
	}
	problem := r.Problem()
	switch {
	case problem == nil:
		return nil
	case r.Error == nil && r.PushError == nil:
		return fault.Errorf("%w", fmt.Errorf("%w: %s", scheduler.ErrNeedsUser, problem.Message)).Fix("%s", problem.Remedy)
	}
	return fault.Errorf("%s", problem.Message).Fix("%s", problem.Remedy)
}

func (d *daemon) alert(ctx context.Context, event scheduler.Event) (err error) {
	settings := d.settings.Load()
	if settings.AlertCommand != "" {
		err = scheduler.RunAlertCommand(ctx, d.Host, settings.AlertCommand, event)
	}
	if settings.Notify {
		scheduler.Notify(ctx, d.Host, event)
	}
	return err
}

func (d *daemon) ping(ctx context.Context) error {
	if url := d.settings.Load().PingURL; url != "" {
		return scheduler.Ping(ctx, url)
	}
	return nil
}
