package cmd

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"openclaw-ws/openclaw/cmd/ui"
	"openclaw-ws/openclaw/internal/fault"
	"openclaw-ws/openclaw/scheduler"
	"openclaw-ws/openclaw/secrets"
	"openclaw-ws/openclaw/workspace/backup"
	"openclaw-ws/openclaw/workspace/config"
)

const specHelp = `SPEC is hourly (the default), daily, a duration such as 15m, or a five-field cron
line in quotes, which may start with CRON_TZ=ZONE.`

func (a *app) scheduleCommand() *cobra.Command {
	var sync bool
	enable := a.leaf(help{
		use: "enable [SPEC]", short: "Install and start the schedule as a user service", long: specHelp,
		example: "openclaw ws schedule enable\nopenclaw ws schedule enable \"0 3 * * *\"\nopenclaw ws schedule enable 15m --sync",
	}, cobra.MaximumNArgs(1), func(ctx context.Context, args []string) error { return a.runEnable(ctx, specOf(args), sync) })
	enable.Flags().BoolVar(&sync, "sync", false, "run sync instead of backup")
	return group("schedule", "Back up on a schedule", "openclaw ws schedule enable hourly", enable,
		a.leaf(help{use: "disable", short: "Stop and remove the schedule", example: "openclaw ws schedule disable"}, cobra.NoArgs, a.runDisable),
		a.leaf(help{
			use: "status", short: "Show the schedule and its next runs", long: "The exit code is 3 if it is dead or overdue.", example: "openclaw ws schedule status",
		}, cobra.NoArgs, a.runScheduleStatus),
		a.daemonCommand())
}

func specOf(args []string) string {
	if len(args) == 0 {
		return scheduler.DefaultSpec
	}
	return args[0]
}

func (a *app) scheduleDir() string { return filepath.Join(a.Config.StateDir, "ws") }

func (a *app) scheduleHealth() scheduler.Health { return scheduler.Check(a.scheduleDir(), time.Now()) }

// pinned are the variables that decide what is backed up and how the remote is reached.
var pinned = []string{
	"HOME", "PATH", "TZ", "XDG_DATA_HOME", "XDG_CONFIG_HOME", "OPENCLAW_HOME", "OPENCLAW_STATE_DIR", "OPENCLAW_PROFILE", "OPENCLAW_WORKSPACE_DIR",
	"GIT_SSH_COMMAND", "GIT_SSL_CAINFO", "SSL_CERT_FILE", "https_proxy", "HTTPS_PROXY", "http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY", "no_proxy", "NO_PROXY",
}

func (a *app) service() scheduler.Service {
	s := scheduler.Service{Host: a.Host, Name: "openclaw-ws", Dir: a.scheduleDir(), Env: []string{"OPENCLAW_CONFIG_PATH=" + a.Config.Path}}
	if state := filepath.Base(a.Config.StateDir); state != ".openclaw" {
		s.Name += "-" + config.NormalizeID(strings.TrimPrefix(state, ".openclaw"))
	}
	for _, name := range pinned {
		value := a.Host.Getenv(name)
		hasLogin := strings.HasSuffix(strings.ToLower(name), "_proxy") && strings.Contains(value, "@")
		if value != "" && !hasLogin && (filepath.IsAbs(value) || secrets.Mask("", value) == value) {
			s.Env = append(s.Env, name+"="+value)
		}
	}
	return s
}

func (a *app) runEnable(ctx context.Context, typed string, sync bool) error {
	spec, err := scheduler.ParseSpec(typed)
	if err != nil {
		return misuse(err)
	}
	targets, err := a.each()
	for _, w := range targets {
		err = cmp.Or(err, a.SetSchedule(ctx, w, spec.String(), sync))
	}
	if err != nil {
		return err
	}
	warnings, err := a.enableSchedule(ctx, spec.String(), sync)
	if err != nil {
		return err
	}
	a.ui.Emit(struct {
		scheduler.Health
		Warnings []fault.Problem `json:"warnings"`
	}{a.scheduleHealth(), append([]fault.Problem{}, warnings...)})
	result := &backup.Result{Warnings: warnings}
	a.problems(result)
	return outcome(result)
}

// enableSchedule installs the service, but only once every remote has answered under the service's own environment.
func (a *app) enableSchedule(ctx context.Context, spec string, sync bool) (warnings []fault.Problem, err error) {
	binary, err := a.Binary()
	if err != nil {
		return nil, err
	}
	s := a.service()
	s.Spec, s.Sync, s.Command = spec, sync, a.ownCommand(binary, "schedule", "run", spec)
	if sync {
		s.Command = append(s.Command, "--sync")
	}
	for _, w := range a.Covered() {
		if scheduler.InCrontab(ctx, a.Host, w.Path) {
			a.ui.Notice("your crontab already runs git in "+w.Path+", which pushes without a scan", "remove that line with `crontab -e`")
		}
	}
	unattended := &backup.Machine{Host: a.Host, Config: a.Config, Progress: a.Progress}
	unattended.Host.Interactive = false
	if unattended.Host.Env, err = s.Environment(ctx); err != nil {
		return nil, err
	}
	unattended.Config = config.Locate(unattended.Host, a.profile)
	if err := unattended.Config.Load(); err != nil {
		return nil, err
	}
	for _, w := range a.Covered() {
		if theirs, _ := unattended.Config.Agent(w.Agent); theirs.Path != w.Path {
			return nil, fault.Errorf("nothing was scheduled, because the path of %s depends on a variable that only your shell has", w.Agent).
				Fix("set that variable in %s", filepath.Join(a.Config.StateDir, ".env"))
		}
		if problem := fault.Describe(unattended.Probe(ctx, w)); problem != nil {
			return nil, fault.Errorf("nothing was scheduled, because the service could not back up %s: %s", w.Agent, problem.Message).
				Fix("%s (a service has neither your shell's ssh-agent nor its OPENCLAW_WS_TOKEN)", problem.Remedy)
		}
	}
	warning, err := s.Enable(ctx)
	if err != nil {
		return nil, err
	} else if warning != nil {
		warnings = append(warnings, *warning)
	}
	if health := a.scheduleHealth(); health.Running {
		a.ui.Done("backups are scheduled: " + spec)
		a.printNextRuns(health)
	}
	return warnings, nil
}

// ownCommand is a command line that runs `ws` under the present profile.
func (a *app) ownCommand(binary string, args ...string) []string {
	command := append([]string{binary, "ws"}, args...)
	if a.profile != "" {
		command = append(command, "--profile", a.profile)
	}
	return command
}

func (a *app) runDisable(ctx context.Context, _ []string) error {
	stillRunning, err := a.service().Disable(ctx)
	for _, w := range a.Covered() {
		if backup.IsInitialised(w) {
			err = cmp.Or(err, a.SetSchedule(ctx, w, "", false))
		}
	}
	if err != nil {
		return err
	}
	a.ui.Emit(a.scheduleHealth())
	if a.ui.Done("no schedule is installed"); stillRunning {
		a.ui.Notice("a `ws schedule run` that was started by hand is still running", "stop it where it was started")
	}
	return nil
}

func (a *app) runScheduleStatus(context.Context, []string) error {
	health := a.scheduleHealth()
	a.ui.Emit(health)
	if a.field("Schedule", ui.Plain.Of(describeSchedule(health))); health.Spec != "" {
		a.field("Last run", ui.Plain.Of(ago(health.LastRun)))
		a.printNextRuns(health)
		a.field("Log", ui.Plain.Of(a.show(health.Log)))
	}
	if health.Problem != nil {
		a.ui.Attention(health.Problem.Message, health.Problem.Remedy)
		return exitAttention
	}
	return nil
}

func (a *app) printNextRuns(health scheduler.Health) {
	if !health.Running {
		return
	}
	label := "Next runs"
	for _, next := range health.NextRuns {
		a.field(label, ui.Plain.Of(next.Local().Format("2006-01-02 15:04:05 MST")))
		label = ""
	}
}

func describeSchedule(h scheduler.Health) string {
	switch {
	case h.Spec == "":
		return "none; `openclaw ws schedule enable` starts one"
	case !h.Running:
		return h.Spec + ", not running"
	case h.Sync:
		return h.Spec + " with sync, running"
	}
	return h.Spec + ", running"
}
