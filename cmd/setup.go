package cmd

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"openclaw-ws/openclaw/cmd/ui"
	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/internal/fault"
	"openclaw-ws/openclaw/internal/host"
	"openclaw-ws/openclaw/internal/text"
	"openclaw-ws/openclaw/workspace"
	"openclaw-ws/openclaw/workspace/store"
)

// setupCommands create and check the default files.
type setupCommands struct{ *app }

// presentWorkspace is the value of a --workspace that has none.
const presentWorkspace = "the present one"

type setupOptions struct {
	safe, check bool
	lang        string
}

func (a setupCommands) setupCommand() *cobra.Command {
	var o setupOptions
	c := a.leaf(help{
		use: "setup [--workspace [DIR]]", short: "Create or check the workspace's default files",
		long: `Alone, it creates what is missing. --workspace DIR does so in DIR, and makes that the
agent's workspace. --workspace with no DIR puts the bootstrap files back to their defaults,
after keeping copies; MEMORY.md is never replaced.`,
		example: "openclaw setup\nopenclaw setup --workspace ~/my-workspace\nopenclaw setup --workspace --safe\nopenclaw setup --check",
	}, cobra.MaximumNArgs(1), func(ctx context.Context, args []string) error { return a.runSetup(ctx, args, o) })
	flags := c.Flags()
	flags.StringVar(&a.selector.dir, "workspace", "", "use `DIR` as the workspace, or with no DIR regenerate the default files")
	flags.Lookup("workspace").NoOptDefVal = presentWorkspace
	flags.StringVar(&a.selector.agent, "agent", "", "work on the workspace of agent `ID`")
	flags.BoolVar(&o.safe, "safe", false, "only create what is missing")
	flags.BoolVar(&o.check, "check", false, "report on the bootstrap files; exit 3 if one is missing or cut")
	langFlag(c, &o.lang)
	return c
}

func (a setupCommands) runSetup(ctx context.Context, args []string, o setupOptions) error {
	if len(args) > 0 && a.selector.dir != presentWorkspace {
		return misuse(errors.New("a folder goes after --workspace"))
	}
	regenerate := a.selector.dir == presentWorkspace && len(args) == 0 && !o.safe
	if a.selector.dir == presentWorkspace {
		a.selector.dir = first(args)
	}
	dir := a.selector.dir
	if a.selector.agent != "" {
		a.selector.dir = ""
	}
	w, err := a.selector.one()
	if dir != "" {
		w.Path = host.Expand(a.machine.Config.Home, dir)
	}
	if err != nil {
		return err
	} else if o.check {
		return a.runCheck(w)
	}
	options := workspace.Scaffold{BesideRuntime: a.runtime.besideRuntime()}
	if options.Lang, err = language(a.machine.Host, o.lang); err != nil {
		return err
	}
	if err := a.machine.CheckLocation(w); err != nil {
		return err
	}
	if options.BesideRuntime && w.IsEmpty() {
		return fault.Errorf("OpenClaw is installed but has not set up %s yet, and our default files would cancel its onboarding", w.Path).Fix("run `openclaw setup` first")
	}
	if err := a.scaffold(w, options, regenerate); err != nil || dir == "" {
		return err
	}
	key := "workspace.path"
	if a.selector.agent != "" {
		key = "agents." + w.Agent + ".workspace"
	}
	return configCommands(a).runSet(ctx, []string{key, host.Abbreviate(a.machine.Config.Home, w.Path)})
}

func (a setupCommands) scaffold(w workspace.Workspace, options workspace.Scaffold, regenerate bool) error {
	document := struct {
		Path    string   `json:"path"`
		Written []string `json:"written"`
		Copies  string   `json:"copies,omitempty"`
	}{Path: w.Path}
	if regenerate {
		dir := a.machine.PrivateFolder(w)
		options.Replace = func(name string) error {
			document.Copies = dir
			return disk.Copy(w.File(name), filepath.Join(dir, name))
		}
	}
	var err error
	document.Written, err = w.Scaffold(options)
	if len(document.Written) > 0 {
		a.ui.Done(fmt.Sprintf("wrote %s in %s", strings.Join(document.Written, ", "), a.print.show(w.Path)))
	} else if err == nil {
		a.ui.Done(a.print.show(w.Path) + " has all the default files")
	}
	if document.Copies != "" {
		a.ui.Important(ui.Plain.Of("  The replaced files are saved in " + document.Copies))
		a.ui.Important(ui.Plain.Of("  To undo it, run: cp -R " + text.ShellQuote(document.Copies+"/.") + " " + text.ShellQuote(w.Path)))
		if store.IsInitialised(w) {
			a.ui.Notice("backups may take this for a wipe, and keep the old versions", "confirm it with "+w.Command("backup --accept-loss"))
		}
	}
	if err == nil {
		a.ui.Emit(document)
	}
	return err
}

func (a setupCommands) runCheck(w workspace.Workspace) (verdict error) {
	if err := a.machine.Config.CheckAgents(); err != nil {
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
		if file.Cut() || file.Problem != "" || (file.Missing && file.Required) {
			verdict = exitAttention
		} else {
			show = a.ui.Line
		}
		show(mark, ui.Plain.Of(" "+file.Name+" ("+detail+")"))
	}
	for _, skill := range w.Skills() {
		if !skill.Loads {
			warning := skill.Path + " (the runtime does not load it; run " + w.Command("skills convert", skill.Name) + ")"
			document.Warnings = append(document.Warnings, warning)
			a.ui.Important(ui.Yellow.Of("⚠"), ui.Plain.Of(" "+warning))
		}
	}
	a.ui.Emit(document)
	return verdict
}
