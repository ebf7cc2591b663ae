package cmd

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"openclaw-ws/openclaw/cmd/ui"
	"openclaw-ws/openclaw/internal/fault"
	"openclaw-ws/openclaw/internal/host"
	"openclaw-ws/openclaw/internal/text"
	"openclaw-ws/openclaw/workspace"
	"openclaw-ws/openclaw/workspace/backup"
)

// presentWorkspace is the value of a --workspace that has none.
const presentWorkspace = "the present one"

type setupOptions struct {
	safe, check bool
	lang        string
}

func (a *app) setupCommand() *cobra.Command {
	var o setupOptions
	c := a.leaf(help{
		use: "setup [--workspace [DIR]]", short: "Create or check the workspace's default files",
		long: `Alone, it creates what is missing. --workspace DIR does so in DIR, and makes that the
agent's workspace. --workspace with no DIR puts the bootstrap files back to their defaults,
after keeping copies; MEMORY.md is never replaced.`,
		example: "openclaw setup\nopenclaw setup --workspace ~/my-workspace\nopenclaw setup --workspace --safe\nopenclaw setup --check",
	}, cobra.MaximumNArgs(1), func(ctx context.Context, args []string) error { return a.runSetup(ctx, args, o) })
	flags := c.Flags()
	flags.StringVar(&a.dir, "workspace", "", "use `DIR` as the workspace, or with no DIR regenerate the default files")
	flags.Lookup("workspace").NoOptDefVal = presentWorkspace
	flags.StringVar(&a.agent, "agent", "", "work on the workspace of agent `ID`")
	flags.BoolVar(&o.safe, "safe", false, "only create what is missing")
	flags.BoolVar(&o.check, "check", false, "report on the bootstrap files; exit 3 if one is missing or cut")
	langFlag(c, &o.lang)
	return c
}

func (a *app) runSetup(ctx context.Context, args []string, o setupOptions) error {
	if len(args) > 0 && a.dir != presentWorkspace {
		return misuse(errors.New("a folder goes after --workspace"))
	}
	regenerate := a.dir == presentWorkspace && len(args) == 0 && !o.safe
	if a.dir == presentWorkspace {
		a.dir = first(args)
	}
	dir := a.dir
	if a.agent != "" {
		a.dir = ""
	}
	w, err := a.one()
	if dir != "" {
		w.Path = host.Expand(a.Config.Home, dir)
	}
	if err != nil {
		return err
	} else if o.check {
		return a.runCheck(w)
	}
	options := workspace.Scaffold{BesideRuntime: a.besideRuntime()}
	if options.Lang, err = a.language(o.lang); err != nil {
		return err
	}
	if err := a.CheckLocation(w); err != nil {
		return err
	}
	if options.BesideRuntime && w.IsEmpty() {
		return fault.Errorf("OpenClaw is installed but has not set up %s yet, and our default files would cancel its onboarding", w.Path).Fix("run `openclaw setup` first")
	}
	if err := a.scaffold(w, options, regenerate); err != nil || dir == "" {
		return err
	}
	key := "workspace.path"
	if a.agent != "" {
		key = "agents." + w.Agent + ".workspace"
	}
	return a.runSet(ctx, []string{key, host.Abbreviate(a.Config.Home, w.Path)})
}

func (a *app) scaffold(w workspace.Workspace, options workspace.Scaffold, regenerate bool) error {
	document := struct {
		Path    string   `json:"path"`
		Written []string `json:"written"`
		Copies  string   `json:"copies,omitempty"`
	}{Path: w.Path}
	if regenerate {
		keep, dir := a.PrivateCopier(w)
		options.Replace = func(name string) error {
			document.Copies = dir
			return keep(name)
		}
	}
	var err error
	if document.Written, err = w.Scaffold(options); len(document.Written) > 0 {
		a.ui.Done(fmt.Sprintf("wrote %s in %s", strings.Join(document.Written, ", "), a.show(w.Path)))
	} else if err == nil {
		a.ui.Done(a.show(w.Path) + " has all the default files")
	}
	if document.Copies != "" {
		a.ui.Important(ui.Plain.Of("  The replaced files are saved in " + document.Copies))
		a.ui.Important(ui.Plain.Of("  To undo it, run: cp -R " + text.ShellQuote(document.Copies+"/.") + " " + text.ShellQuote(w.Path)))
		if backup.IsInitialised(w) {
			a.ui.Notice("backups may take this for a wipe, and keep the old versions", "confirm it with "+backup.Command(w, "backup --accept-loss"))
		}
	}
	if err == nil {
		a.ui.Emit(document)
	}
	return err
}

func (a *app) runCheck(w workspace.Workspace) (verdict error) {
	if err := a.Config.CheckAgents(); err != nil {
		return err
	}
	document := struct {
		Path     string                `json:"path"`
		Files    []workspace.Bootstrap `json:"files"`
		Warnings []string              `json:"warnings"`
	}{w.Path, w.Bootstrap(), []string{}}
	for i, file := range document.Files {
		document.Files[i].Content = ""
		chars, show := text.Grouped(file.Chars)+" chars", a.ui.Important
		mark, detail := ui.Yellow.Of("⚠"), file.Problem
		switch {
		case file.Missing:
			mark, detail = ui.Red.Of("✗"), "missing"
		case file.Problem != "":
		case file.Chars > file.Own:
			detail = chars + " - exceeds " + text.Grouped(file.Own) + " limit"
		case file.Cut():
			detail = chars + " - exceeds the " + text.Grouped(file.Limit) + " left of the " + text.Grouped(w.Limits.Total) + " total limit"
		default:
			mark, detail = ui.Green.Of("✓"), chars
		}
		if file.Cut() || file.Problem != "" || file.Missing && file.Required {
			verdict = exitAttention
		} else {
			show = a.ui.Line
		}
		show(mark, ui.Plain.Of(" "+file.Name+" ("+detail+")"))
	}
	for _, skill := range w.Skills() {
		if !skill.Loads {
			warning := skill.Path + " (the runtime does not load it; run " + backup.Command(w, "skills convert", skill.Name) + ")"
			document.Warnings = append(document.Warnings, warning)
			a.ui.Important(ui.Yellow.Of("⚠"), ui.Plain.Of(" "+warning))
		}
	}
	a.ui.Emit(document)
	return verdict
}
