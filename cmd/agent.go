package cmd

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"openclaw-ws/openclaw/cmd/ui"
	"openclaw-ws/openclaw/internal/text"
	"openclaw-ws/openclaw/workspace"
	"openclaw-ws/openclaw/workspace/store"
)

// agentCommands show the agents, and what each is given.
type agentCommands struct{ *app }

func (a agentCommands) listCommand() *cobra.Command {
	return a.leaf(help{use: "list", short: "List the agents, their workspaces and access", example: "openclaw ws list"}, cobra.NoArgs, a.runList)
}

func (a agentCommands) runList(context.Context, []string) error {
	if err := a.machine.Config.CheckAgents(); err != nil {
		return err
	}
	type listed struct {
		workspace.Workspace
		Initialised bool `json:"initialised"`
	}
	var document workspaces[listed]
	var rows [][]string
	for _, w := range a.machine.Config.Workspaces() {
		initialised := store.IsInitialised(w)
		document.Workspaces = append(document.Workspaces, listed{w, initialised})
		name := w.Agent
		switch {
		case w.Default:
			name += " (default)"
		case w.Unlisted:
			name += " (no agent)"
		}
		rows = append(rows, []string{name, w.Path, string(w.Access), yesOrNo(w.Sandboxed || w.SandboxSessions), yesOrNo(initialised)})
	}
	a.ui.Emit(document)
	a.ui.Table([]string{"AGENT", "WORKSPACE", "ACCESS", "SANDBOX", "BACKED UP"}, rows)
	return nil
}

type contextDocument struct {
	Files  []workspace.Bootstrap `json:"files"`
	Notes  []workspace.Note      `json:"notes"`
	Skills []workspace.Skill     `json:"skills"`
}

func (a agentCommands) contextCommand() *cobra.Command {
	var stats bool
	c := a.inWorkspace(help{
		use: "context", short: "Print what the agent is given",
		long:    "That is the bootstrap files in order, each cut to its limit; today's and yesterday's notes;\nand each skill's path and description.",
		example: "openclaw ws context\nopenclaw ws context --stats",
	}, cobra.NoArgs, func(_ context.Context, w workspace.Workspace, _ []string) error {
		if err := a.machine.Config.CheckAgents(); err != nil {
			return err
		}
		now, err := w.Now()
		if err != nil {
			return err
		}
		document := contextDocument{Skills: w.Skills()}
		document.Files = slices.DeleteFunc(w.Bootstrap(), func(file workspace.Bootstrap) bool { return file.Retired || (file.Missing && !file.Required) })
		if document.Notes, err = w.NotesOf(now.AddDate(0, 0, -1), now); err != nil {
			return err
		}
		a.ui.Emit(document)
		if stats {
			a.printBudget(document.Files, w.Limits.Total)
		} else {
			a.printContext(document)
		}
		return nil
	})
	c.Flags().BoolVar(&stats, "stats", false, "draw each file's share of the budget")
	return c
}

func (a agentCommands) printContext(document contextDocument) {
	out := a.ui.Content()
	section := func(title, body string) { fmt.Fprintf(out, "## %s\n\n%s\n", title, text.Terminated(body)) }
	for _, file := range document.Files {
		switch {
		case file.Missing:
			section(file.Name, "[missing file: "+file.Name+"]")
		case file.Problem != "":
			section(file.Name, "[not loaded: "+file.Problem+"]")
		default:
			section(file.Name, file.Content)
		}
	}
	for _, note := range document.Notes {
		section(note.Path, note.Content)
	}
	for i, skill := range document.Skills {
		if i == 0 {
			fmt.Fprint(out, "## Skills\n\n")
		}
		fmt.Fprintf(out, "- %s: %s\n", skill.Path, skill.Description)
	}
}

func (a agentCommands) printBudget(files []workspace.Bootstrap, total int) {
	var rows [][]string
	row := func(name string, given int, note string) {
		rows = append(rows, []string{name, fmt.Sprintf("%6s", text.Grouped(given)), ui.Bar(given, total), fmt.Sprintf("%3s%%", strconv.Itoa(100*given/total)), note})
	}
	used := 0
	for _, file := range files {
		given, note := min(file.Chars, file.Limit), file.Problem
		used += given
		if file.Missing {
			note = "missing"
		} else if file.Cut() {
			note = "cut from " + text.Grouped(file.Chars)
		}
		row(file.Name, given, note)
	}
	row("total", used, "of "+text.Grouped(total))
	a.ui.Table([]string{"FILE", " CHARS", "SHARE OF THE BUDGET", "", ""}, rows)
}
