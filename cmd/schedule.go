package cmd

import (
	"context"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"openclaw-ws/openclaw/cmd/ui"
	"openclaw-ws/openclaw/internal/fault"
	"openclaw-ws/openclaw/scheduler"
	"openclaw-ws/openclaw/secrets"
	"openclaw-ws/openclaw/workspace"
	"openclaw-ws/openclaw/workspace/backup"
	"openclaw-ws/openclaw/workspace/choice"
	"openclaw-ws/openclaw/workspace/config"
	"openclaw-ws/openclaw/workspace/machine"
	"openclaw-ws/openclaw/workspace/report"
	"openclaw-ws/openclaw/workspace/store"
)

// scheduleCommands install and watch the schedule.
type scheduleCommands struct{ *app }

const specHelp = `SPEC is hourly (the default), daily, a duration such as 15m, or a five-field cron
line in quotes, which may start with CRON_TZ=ZONE.`

func (a scheduleCommands) scheduleCommand() *cobra.Command {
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
		daemonCommand(a.app))
}

func specOf(args []string) string {
	if len(args) == 0 {
		return scheduler.DefaultSpec
	}
	return args[0]
}

func scheduleDir(m *machine.Machine) string { return filepath.Join(m.Config.StateDir, "ws") }

func scheduleHealth(m *machine.Machine) scheduler.Health {
	return scheduler.Check(scheduleDir(m), time.Now())
}

// pinned are the variables that decide what is backed up and how the remote is reached.
var pinned = []string{
	"HOME", "PATH", "TZ", "XDG_DATA_HOME", "XDG_CONFIG_HOME", "OPENCLAW_HOME", "OPENCLAW_STATE_DIR", "OPENCLAW_PROFILE", "OPENCLAW_WORKSPACE_DIR",
	"GIT_SSH_COMMAND", "GIT_SSL_CAINFO", "SSL_CERT_FILE", "https_proxy", "HTTPS_PROXY", "http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY", "no_proxy", "NO_PROXY",
}

func (a scheduleCommands) service() scheduler.Service {
	s := scheduler.Service{Host: a.machine.Host, Name: "openclaw-ws", Dir: scheduleDir(a.machine), Env: []string{"OPENCLAW_CONFIG_PATH=" + a.machine.Config.Path}}
	if state := filepath.Base(a.machine.Config.StateDir); state != ".openclaw" {
		s.Name += "-" + config.NormalizeID(strings.TrimPrefix(state, ".openclaw"))
	}
	for _, name := range pinned {
		value := a.machine.Host.Getenv(name)
		hasLogin := strings.HasSuffix(strings.ToLower(name), "_proxy") && strings.Contains(value, "@")
		if value != "" && !hasLogin && (filepath.IsAbs(value) || secrets.Mask("", value) == value) {
			s.Env = append(s.Env, name+"="+value)
		}
	}
	return s
}

func (a scheduleCommands) runEnable(ctx context.Context, typed string, sync bool) error {
	spec, err := scheduler.ParseSpec(typed)
	if err != nil {
		return misuse(err)
	}
	targets, err := a.selector.each()
	if err != nil {
		return err
	}
	warnings, err := a.enable(ctx, targets, spec.String(), sync)
	if err != nil {
		return err
	}
	a.ui.Emit(struct {
		scheduler.Health
		Warnings []fault.Problem `json:"warnings"`
	}{scheduleHealth(a.machine), append([]fault.Problem{}, warnings...)})
	result := &report.Result{Warnings: warnings}
	a.print.problems(result)
	return outcome(result)
}

// enable installs the service, and only then records the schedule in the workspaces, and in their backups.
func (a scheduleCommands) enable(ctx context.Context, targets []workspace.Workspace, spec string, sync bool) ([]fault.Problem, error) {
	for _, w := range targets {
		if _, _, err := choice.RemoteOf(a.machine, w); err != nil {
			return nil, err
		}
	}
	warnings, err := a.install(ctx, spec, sync)
	if err != nil {
		return nil, err
	}
	for _, w := range targets {
		if err := choice.SetSchedule(ctx, a.machine, w, spec, sync); err != nil {
			return nil, err
		}
		backup.Run(ctx, a.machine, w, backup.Options{}) // the schedule's own runs report what is wrong
	}
	return warnings, nil
}

// install starts the service, but only once every remote has answered under the service's own environment.
func (a scheduleCommands) install(ctx context.Context, spec string, sync bool) (warnings []fault.Problem, err error) {
	binary, err := a.machine.Binary()
	if err != nil {
		return nil, err
	}
	s := a.service()
	s.Spec, s.Sync = spec, sync
	s.Command = a.ownCommand(binary, "schedule", "run", spec)
	if sync {
		s.Command = append(s.Command, "--sync")
	}
	for _, w := range a.machine.Covered() {
		if scheduler.InCrontab(ctx, a.machine.Host, w.Path) {
			a.ui.Notice("your crontab already runs git in "+w.Path+", which pushes without a scan", "remove that line with `crontab -e`")
		}
	}
	unattended := &machine.Machine{Host: a.machine.Host, Config: a.machine.Config, Progress: a.machine.Progress}
	unattended.Host.Interactive = false
	if unattended.Host.Env, err = s.Environment(ctx); err != nil {
		return nil, err
	}
	unattended.Config = config.Locate(unattended.Host, a.profile)
	if err := unattended.Config.Load(); err != nil {
		return nil, err
	}
	for _, w := range a.machine.Covered() {
		if theirs, _ := unattended.Config.Agent(w.Agent); theirs.Path != w.Path {
			return nil, fault.Errorf("nothing was scheduled, because the path of %s depends on a variable that only your shell has", w.Agent).
				Fix("set that variable in %s", filepath.Join(a.machine.Config.StateDir, ".env"))
		}
		if problem := fault.Describe(choice.Probe(ctx, unattended, w)); problem != nil {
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
	if health := scheduleHealth(a.machine); health.Running {
		a.ui.Done("backups are scheduled: " + spec)
		a.printNextRuns(health)
	}
	return warnings, nil
}

func (a scheduleCommands) runDisable(ctx context.Context, _ []string) error {
	stillRunning, err := a.service().Disable(ctx)
	if err != nil {
		return err
	}
	for _, w := range a.machine.Covered() {
		if !store.IsInitialised(w) {
			continue
		}
		if err := choice.SetSchedule(ctx, a.machine, w, "", false); err != nil {
			return err
		}
	}
	a.ui.Emit(scheduleHealth(a.machine))
	a.ui.Done("no schedule is installed")
	if stillRunning {
		a.ui.Notice("a `ws schedule run` that was started by hand is still running", "stop it where it was started")
	}
	return nil
}

func (a scheduleCommands) runScheduleStatus(context.Context, []string) error {
	health := scheduleHealth(a.machine)
	a.ui.Emit(health)
	a.print.field("Schedule", ui.Plain.Of(describeSchedule(health)))
	if health.Spec != "" {
		a.print.field("Last run", ui.Plain.Of(ago(health.LastRun)))
		a.printNextRuns(health)
		a.print.field("Log", ui.Plain.Of(a.print.show(health.Log)))
	}
	if health.Problem != nil {
		a.ui.Attention(health.Problem.Message, health.Problem.Remedy)
		return exitAttention
	}
	return nil
}

func (a scheduleCommands) printNextRuns(health scheduler.Health) {
	if !health.Running {
		return
	}
	label := "Next runs"
	for _, next := range health.NextRuns {
		a.print.field(label, ui.Plain.Of(next.Local().Format("2006-01-02 15:04:05 MST")))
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
