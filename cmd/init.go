package cmd

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"openclaw-ws/openclaw/internal/fault"
	"openclaw-ws/openclaw/internal/host"
	"openclaw-ws/openclaw/scheduler"
	"openclaw-ws/openclaw/templates"
	"openclaw-ws/openclaw/workspace"
	"openclaw-ws/openclaw/workspace/choice"
	"openclaw-ws/openclaw/workspace/config"
	"openclaw-ws/openclaw/workspace/enrol"
	"openclaw-ws/openclaw/workspace/machine"
	"openclaw-ws/openclaw/workspace/report"
)

// initCommands set workspaces up.
type initCommands struct{ *app }

type initOptions struct {
	enrol.InitOptions
	remote, schedule string
	vault, all       bool
}

func (a initCommands) initCommand() *cobra.Command {
	var o initOptions
	c := a.leaf(help{
		use: "init", short: "Set the workspace up, and make the first backup",
		long: `A missing or empty workspace gets the default files. An existing one gets only git
and a .gitignore, and a repository that is there is adopted. Without --remote, the
present origin is kept, or a repository on this disk is used. Running it again is harmless.`,
		example: "openclaw ws init --remote git@github.com:you/agent.git --schedule hourly\nopenclaw ws init --all --remote /mnt/nas/agents.git",
	}, cobra.NoArgs, func(ctx context.Context, _ []string) error { return a.runInit(ctx, o) })
	flags := c.Flags()
	flags.StringVar(&o.remote, "remote", "", "back up to `URL`: HTTPS, SSH or a folder")
	flags.BoolVar(&o.Create, "create", false, "create the private repository on GitHub, GitLab, Gitea or Forgejo")
	flags.BoolVar(&o.AllowPublic, "allow-public", false, "accept a remote that anyone can read")
	flags.StringVar(&o.schedule, "schedule", "", "also back up on the schedule `SPEC`")
	flags.BoolVar(&o.vault, "vault", false, "also back up files with secrets, encrypted")
	flags.BoolVar(&o.all, "all", false, "set up every agent, on one remote")
	langFlag(c, &o.Lang)
	return c
}

func langFlag(c *cobra.Command, lang *string) {
	c.Flags().StringVar(lang, "lang", "", "write the default files in `LANG`, en or zh (default: from the locale)")
	_ = c.RegisterFlagCompletionFunc("lang", cobra.FixedCompletions(templates.Languages, cobra.ShellCompDirectiveNoFileComp))
}

func language(h host.Host, chosen string) (string, error) {
	if chosen == "" && strings.HasPrefix(cmp.Or(h.Getenv("LC_ALL"), h.Getenv("LC_MESSAGES"), h.Getenv("LANG")), "zh") {
		return "zh", nil
	}
	lang := strings.ToLower(cmp.Or(chosen, "en"))
	if !slices.Contains(templates.Languages, lang) {
		return "", misuse(fault.Errorf("there are no default files in %q", chosen).Fix("use --lang en or --lang zh"))
	}
	return lang, nil
}

// check reads the flags, before anything is written.
func (o *initOptions) check(a *app) (targets []workspace.Workspace, err error) {
	if o.Lang, err = language(a.machine.Host, o.Lang); err != nil {
		return nil, err
	}
	if o.remote != "" {
		address, err := parseRemote(a.machine.Host, o.remote)
		if err != nil {
			return nil, err
		}
		o.Remote = &address
	}
	if o.schedule != "" {
		spec, err := scheduler.ParseSpec(o.schedule)
		if err != nil {
			return nil, misuse(err)
		}
		o.schedule = spec.String()
	}
	if o.all && a.selector.chosen() {
		return nil, misuse(errors.New("--all cannot go with --workspace or --agent"))
	} else if o.all {
		return machine.Distinct(slices.DeleteFunc(a.machine.Config.Workspaces(), func(w workspace.Workspace) bool { return w.Unlisted })), nil
	}
	w, err := a.selector.one()
	if err != nil {
		return nil, err
	}
	targets = []workspace.Workspace{w}
	for _, other := range a.machine.Uncovered() {
		isOther := !a.selector.chosen() && !config.SameFolder(other.Path, w.Path)
		if isOther && a.prompt.confirm("Agent "+other.Agent+" has no backup either. Set it up too, on the same remote?") {
			targets = append(targets, other)
		}
	}
	return targets, nil
}

func (a initCommands) runInit(ctx context.Context, o initOptions) error {
	targets, err := o.check(a.app)
	if err != nil {
		return err
	}
	var document struct {
		workspaces[*report.Result]
		VaultKey string `json:"vault_key,omitempty"`
	}
	o.BesideRuntime = a.runtime.besideRuntime()
	if o.vault {
		o.Prepared = func(w workspace.Workspace) error {
			vault, err := choice.EnableVault(ctx, a.machine, w)
			a.print.showVaultKey(vault)
			document.VaultKey = cmp.Or(document.VaultKey, vault.Key)
			return err
		}
	}
	results := enrol.Init(ctx, a.machine, targets, o.InitOptions)
	for _, r := range results {
		a.print.reportBackup(r)
		if len(r.LeftOut) > 0 {
			a.ui.Notice("left out: "+leftOut(r.LeftOut), "change that with `openclaw ws include PATH` and `openclaw ws exclude PATH`")
		}
	}
	last := results[len(results)-1]
	switch {
	case o.schedule != "" && !errors.Is(outcome(results...), exitFailed):
		warnings, err := scheduleCommands(a).enable(ctx, targets, o.schedule, false)
		if err != nil {
			warnings = append(warnings, *fault.Describe(err))
		}
		last.Warnings = append(last.Warnings, warnings...)
		a.print.problems(&report.Result{Warnings: warnings})
	case last.Pushed && scheduleHealth(a.machine).Spec == "":
		a.ui.Notice("backups are not scheduled yet", "run `openclaw ws schedule enable`")
	}
	document.Workspaces = results
	a.ui.Emit(document)
	return outcome(results...)
}
