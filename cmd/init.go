package cmd

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"openclaw-ws/openclaw/internal/fault"
	"openclaw-ws/openclaw/scheduler"
	"openclaw-ws/openclaw/templates"
	"openclaw-ws/openclaw/workspace"
	"openclaw-ws/openclaw/workspace/backup"
)

type initOptions struct {
	backup.InitOptions
	remote, schedule string
	vault, all       bool
}

func (a *app) initCommand() *cobra.Command {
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

func (a *app) language(chosen string) (string, error) {
	if chosen == "" && strings.HasPrefix(cmp.Or(a.Host.Getenv("LC_ALL"), a.Host.Getenv("LC_MESSAGES"), a.Host.Getenv("LANG")), "zh") {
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
	if o.Lang, err = a.language(o.Lang); err != nil {
		return nil, err
	}
	if o.remote != "" {
		address, err := a.parseRemote(o.remote)
		if o.Remote = &address; err != nil {
			return nil, err
		}
	}
	if o.schedule != "" {
		spec, err := scheduler.ParseSpec(o.schedule)
		if o.schedule = spec.String(); err != nil {
			return nil, misuse(err)
		}
	}
	if o.all && a.chosen() {
		return nil, misuse(errors.New("--all cannot go with --workspace or --agent"))
	} else if o.all {
		return backup.Distinct(slices.DeleteFunc(a.Config.Workspaces(), func(w workspace.Workspace) bool { return w.Unlisted })), nil
	}
	w, err := a.one()
	return []workspace.Workspace{w}, err
}

func (a *app) runInit(ctx context.Context, o initOptions) error {
	targets, err := o.check(a)
	if err != nil {
		return err
	}
	var document struct {
		workspaces[*backup.Result]
		VaultKey string `json:"vault_key,omitempty"`
	}
	o.BesideRuntime = a.besideRuntime()
	o.Prepared = func(w workspace.Workspace) error {
		if o.vault {
			vault, err := a.EnableVault(ctx, w)
			if a.showVaultKey(vault); err != nil {
				return err
			}
			document.VaultKey = cmp.Or(document.VaultKey, vault.Key)
		}
		if o.schedule == "" {
			return nil
		}
		return a.SetSchedule(ctx, w, o.schedule, false)
	}
	results := a.Init(ctx, targets, o.InitOptions)
	for _, r := range results {
		if a.reportBackup(r); len(r.LeftOut) > 0 {
			a.ui.Notice("left out: "+leftOut(r.LeftOut), "change that with `openclaw ws include PATH` and `openclaw ws exclude PATH`")
		}
	}
	if last := results[len(results)-1]; o.schedule != "" && !errors.Is(outcome(results...), exitFailed) {
		warnings, err := a.enableSchedule(ctx, o.schedule, false)
		if err != nil {
			warnings = append(warnings, *fault.Describe(err))
		}
		last.Warnings = append(last.Warnings, warnings...)
		a.problems(&backup.Result{Warnings: warnings})
	} else if last.Pushed && a.scheduleHealth().Spec == "" {
		a.ui.Notice("backups are not scheduled yet", "run `openclaw ws schedule enable`")
	}
	document.Workspaces = results
	a.ui.Emit(document)
	return outcome(results...)
}
