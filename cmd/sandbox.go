package cmd

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"openclaw-ws/openclaw/internal/host"
	"openclaw-ws/openclaw/workspace"
	"openclaw-ws/openclaw/workspace/sandbox"
)

// sandboxCommands keep to an agent's access policy.
type sandboxCommands struct{ *app }

func (a sandboxCommands) sandboxCommand() *cobra.Command {
	return group("sandbox", "Manage session sandboxes", "openclaw ws sandbox create review-1",
		a.inWorkspace(help{
			use: "create [SESSION]", short: "Make a sandbox with copies of the bootstrap files and skills", example: "openclaw ws sandbox create review-1",
		}, cobra.MaximumNArgs(1), a.runCreateSandbox),
		a.inWorkspace(help{use: "list", short: "List the sandboxes", example: "openclaw ws sandbox list"}, cobra.NoArgs, a.runListSandboxes),
		a.inWorkspace(help{use: "remove SESSION", short: "Delete a sandbox and all in it", example: "openclaw ws sandbox remove review-1"}, cobra.ExactArgs(1), a.runRemoveSandbox))
}

type sessionDocument struct {
	Session string `json:"session"`
	Path    string `json:"path,omitempty"`
}

func (a sandboxCommands) runCreateSandbox(ctx context.Context, w workspace.Workspace, args []string) error {
	session := append(args, strings.ToLower(rand.Text()[:8]))[0]
	if err := sandbox.CheckSession(session); err != nil {
		return misuse(err)
	}
	dir, err := sandbox.Create(ctx, w, session)
	if err == nil {
		a.ui.Emit(sessionDocument{session, dir})
		a.ui.Text(dir)
	}
	return err
}

func (a sandboxCommands) runListSandboxes(_ context.Context, w workspace.Workspace, _ []string) error {
	sandboxes, err := sandbox.List(w)
	if err != nil {
		return err
	}
	a.ui.Emit(struct {
		Sandboxes []sandbox.Sandbox `json:"sandboxes"`
	}{sandboxes})
	rows := make([][]string, len(sandboxes))
	for i, box := range sandboxes {
		rows[i] = []string{box.Session, box.Path, ago(&box.Modified)}
	}
	a.ui.Table([]string{"SESSION", "PATH", "CHANGED"}, rows)
	return nil
}

func (a sandboxCommands) runRemoveSandbox(_ context.Context, w workspace.Workspace, args []string) error {
	if err := sandbox.CheckSession(args[0]); err != nil {
		return misuse(err)
	}
	err := sandbox.Remove(w, args[0])
	if err == nil {
		a.ui.Emit(sessionDocument{Session: args[0]})
		a.ui.Done("removed the sandbox " + args[0])
	}
	return err
}

func (a sandboxCommands) fileCommand() *cobra.Command {
	var session string
	tool := func(h help, args cobra.PositionalArgs, use func(target *sandbox.Target, args []string) error) *cobra.Command {
		c := a.inWorkspace(h, args, func(ctx context.Context, w workspace.Workspace, args []string) error {
			if err := sandbox.CheckSession(session); session != "" && err != nil {
				return misuse(err)
			}
			if err := a.machine.Config.CheckAgents(); err != nil {
				return err
			}
			name := first(args)
			if name == "~" || strings.HasPrefix(name, "~/") {
				name = host.Expand(a.machine.Host.Home, name)
			}
			target, err := sandbox.Resolve(ctx, w, session, name)
			if err != nil {
				return err
			}
			defer target.Close()
			return use(target, args)
		})
		c.ValidArgsFunction = a.complete(a.savedPaths)
		return c
	}
	c := group("file", "Read and write files under an agent's access policy", "openclaw ws file read SOUL.md --agent reviewer",
		tool(help{use: "read PATH", short: "Print a file", example: "openclaw ws file read SOUL.md"}, cobra.ExactArgs(1), a.runFileRead),
		tool(help{use: "write PATH [TEXT]", short: "Replace a file with TEXT or stdin", example: "echo idea | openclaw ws file write canvas/idea.md"}, cobra.RangeArgs(1, 2), a.runFileWrite),
		tool(help{use: "list [PATH]", short: "List a folder", example: "openclaw ws file list memory"}, cobra.MaximumNArgs(1), a.runFileList))
	c.Long += `

Paths are relative to the workspace, and may leave it while the sandbox is off. With it on,
rw stays inside the workspace, ro cannot write, and none sees only its session's sandbox.
This governs these commands; it does not isolate processes.`
	c.PersistentFlags().StringVar(&session, "session", "", "act for the session `ID`")
	return c
}

func (a sandboxCommands) runFileRead(target *sandbox.Target, args []string) error {
	if !a.ui.JSON {
		return target.Read(a.ui.Content())
	}
	var content strings.Builder
	err := target.Read(&content)
	if err == nil {
		a.ui.Emit(struct {
			pathDocument
			Content string `json:"content"`
		}{pathDocument{args[0]}, content.String()})
	}
	return err
}

func (a sandboxCommands) runFileWrite(target *sandbox.Target, args []string) error {
	var content io.Reader = os.Stdin
	if len(args) == 2 {
		content = strings.NewReader(args[1])
	}
	err := target.Write(content)
	if err == nil {
		a.ui.Emit(pathDocument{args[0]})
		a.ui.Done(fmt.Sprint("wrote ", args[0]))
	}
	return err
}

func (a sandboxCommands) runFileList(target *sandbox.Target, _ []string) error {
	names, err := target.List()
	if err != nil {
		return err
	}
	a.ui.Emit(struct {
		Entries []string `json:"entries"`
	}{names})
	for _, name := range names {
		a.ui.Text(name)
	}
	return nil
}
