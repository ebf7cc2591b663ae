//go:build linux

package e2e

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"openclaw-ws/openclaw/internal/testkit"
)

// besideRuntime returns a machine with the real OpenClaw after us on PATH, and a way to run it.
// OPENCLAW_TEST_RUNTIME names the folder given to `npm install --prefix`.
func besideRuntime(t *testing.T) (*testkit.Machine, func(args ...string) string) {
	t.Helper()
	m, bin := machine(t), filepath.Join(runtimeDir(t), ".bin")
	m.Setenv("PATH="+filepath.Dir(binary)+":"+bin+":"+os.Getenv("PATH"),
		"OPENCLAW_NO_AUTO_UPDATE=1", "DO_NOT_TRACK=1", "OPENCLAW_OFFLINE=1", "OPENCLAW_DISABLE_BONJOUR=1")
	return m, func(args ...string) string { return m.Must(bin+"/openclaw", args...) }
}

func runtimeDir(t *testing.T) string {
	t.Helper()
	prefix := os.Getenv("OPENCLAW_TEST_RUNTIME")
	if prefix == "" {
		testkit.Unavailable(t, "OPENCLAW_TEST_RUNTIME is not set")
	}
	return filepath.Join(prefix, "node_modules")
}

func sameWorkspaces(t *testing.T, m *testkit.Machine, runtime func(...string) string) {
	t.Helper()
	var ours struct {
		Workspaces []struct{ Agent, Path string }
	}
	var theirs []struct{ ID, Workspace string }
	testkit.Check(t, json.Unmarshal([]byte(m.Expect(0, "ws", "list", "--json").Stdout), &ours), json.Unmarshal([]byte(runtime("agents", "list", "--json")), &theirs))
	a, b := map[string]string{}, map[string]string{}
	for _, w := range ours.Workspaces {
		a[w.Agent] = w.Path
	}
	for _, w := range theirs {
		b[w.ID] = w.Workspace
	}
	if !maps.Equal(a, b) {
		t.Fatalf("we find %v, and the runtime %v", a, b)
	}
}

func TestRuntimeResolvesTheSame(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct{ config, env string }{
		"nothing":         {"{}", "A="},
		"profile":         {"{}", "OPENCLAW_PROFILE=work"},
		"state folder":    {"{}", "OPENCLAW_STATE_DIR=~/state"},
		"variable":        {`{agents: {defaults: {workspace: "${ROOT}/w"}}}`, "ROOT=/srv/agent"},
		"pinned":          {`{agents: {defaults: {workspace: "~/a"}, entries: {main: {workspace: "~/b"}}}}`, "OPENCLAW_WORKSPACE_DIR=/srv/c"},
		"one default":     {`{agents: {entries: {work: {default: true}, main: {}}}}`, "OPENCLAW_WORKSPACE_DIR=/srv/c"},
		"nested":          {`{agents: {defaults: {workspace: "~/w"}, entries: {main: {default: true}, b: {}}}}`, "A="},
		"explicit roster": {`{agents: {ownership: "explicit", defaults: {workspace: "~/w"}, entries: {main: {}, b: {}}}}`, "A="},
		"env block":       {`{env: {vars: {ROOT: "/srv/vars"}}, agents: {defaults: {workspace: "${ROOT}/w"}}}`, "A="},
		"older list":      {`{agents: {list: [{id: "a", default: true}, {id: "b", workspace: "~/b"}]}}`, "A="},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m, runtime := besideRuntime(t)
			m.Setenv(test.env)
			testkit.WriteFile(t, m.Home+"/.openclaw/openclaw.json", test.config)
			sameWorkspaces(t, m, runtime)

			for _, setting := range [][2]string{
				{"workspace.path", "~/moved"}, {"workspace.bootstrap.maxChars", "9000"}, {"workspace.bootstrap.required", "AGENTS.md"},
				{"agents.defaults.sandbox", "true"}, {"agents.extra.workspace", "~/extra"}, {"agents.extra.workspaceAccess", "ro"}, {"ws.timeout", "1m"},
			} {
				m.Expect(0, "config", "set", setting[0], setting[1])
			}
			runtime("config", "validate")
			sameWorkspaces(t, m, runtime)
		})
	}
}

func TestLivesBesideTheRuntime(t *testing.T) {
	t.Parallel()
	old, runtime := besideRuntime(t)
	remote := t.TempDir() + "/remote.git"
	says(t, old.Expect(1, "ws", "init"), "openclaw setup")
	old.Expect(0, "setup", "--baseline") // through us, to the runtime
	ritual := old.Read("BOOTSTRAP.md")
	old.Expect(0, "ws", "init", "--remote", remote)
	old.Expect(0, "setup", "--workspace", "--safe")
	old.Expect(1, "ws", "skills", "new", "weekly-report")
	if runtime("setup", "--baseline"); ritual == "" || old.Read("BOOTSTRAP.md") != ritual {
		t.Fatal("onboarding was cancelled")
	}
	testkit.Check(t, os.Remove(old.Workspace+"/BOOTSTRAP.md"))
	old.Write("USER.md", "Likes tea.\n")
	old.Expect(0, "ws", "skills", "new", "weekly-report")
	old.Write("skills/flat.md", "# Plan: trips\n")
	old.Expect(0, "ws", "skills", "convert")
	old.Expect(0, "config", "set", "agents.second.workspace", "~/second")
	testkit.WriteFile(t, old.Home+"/second/AGENTS.md", "second")
	old.Expect(0, "ws", "init", "--all")

	m, runtime := besideRuntime(t)
	m.Expect(0, "ws", "migrate", remote)
	runtime("config", "validate")
	sameWorkspaces(t, m, runtime)
	runtime("setup", "--baseline")
	sameFiles(t, old.Workspace, m.Workspace)
	says(t, testkit.Output{Stdout: runtime("skills", "list", "--json", "--agent", "main")}, `"weekly-report"`, `"flat"`)

	m.Expect(0, "ws", "plugin", m.Home+"/plugin")
	runtime("plugins", "install", m.Home+"/plugin", "--force", "--accept-capabilities")
	says(t, testkit.Output{Stdout: runtime("ws", "status", "--json")}, `"healthy": true`)
}

func TestRealFilesRoundTrip(t *testing.T) {
	t.Parallel()
	source := filepath.Join(runtimeDir(t), "openclaw")
	a, server, url, dir := overHTTP(t)
	a.Must("cp", "-R", source+"/docs", source+"/skills", a.Workspace)
	a.Must("git", "clone", "-q", dir, a.Workspace+"/projects/clone")
	var report struct {
		Workspaces []struct {
			Pushed  bool
			Held    []struct{ Path, Reason string }
			LeftOut []struct{ Path string } `json:"left_out"`
		}
	}
	testkit.Check(t, json.Unmarshal([]byte(a.Run("ws", "backup", "--json").Stdout), &report))
	result := report.Workspaces[0]
	if t.Logf("held: %v; left out: %v", result.Held, result.LeftOut); !result.Pushed || len(result.Held) > 27 {
		t.Fatal("it was not pushed, or over 2% of the files were held")
	}
	for _, held := range result.Held {
		testkit.Check(t, os.Remove(filepath.Join(a.Workspace, held.Path)))
	}
	for _, omitted := range result.LeftOut {
		testkit.Check(t, os.RemoveAll(filepath.Join(a.Workspace, strings.TrimSuffix(omitted.Path, "/"))))
	}
	b := machine(t)
	b.Setenv("OPENCLAW_WS_TOKEN="+server.Token, "PATH=")
	b.Expect(0, "ws", "migrate", url)
	sameFiles(t, a.Workspace, b.Workspace)
	a.Fsck(dir, b.Workspace)
}

// The runtime also takes its places from other files than its configuration.
func TestRuntimeResolvesTheSameFromOtherFiles(t *testing.T) {
	t.Parallel()
	for name, files := range map[string]map[string]string{
		"dotenv":     {".openclaw/.env": "not a line\nOPENCLAW_WORKSPACE_DIR=HOME/from-env\n", ".openclaw/openclaw.json": "{}"},
		"old name":   {".clawdbot/clawdbot.json": `{agents: {defaults: {workspace: "~/clawd"}}}`},
		"other root": {".openclaw/.env": "OPENCLAW_INCLUDE_ROOTS=HOME/shared", ".openclaw/openclaw.json": `{agents: {$include: "../shared/a.json"}}`, "shared/a.json": `{defaults: {workspace: "~/w"}}`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m, runtime := besideRuntime(t)
			for name, content := range files {
				testkit.WriteFile(t, m.Home+"/"+name, strings.ReplaceAll(content, "HOME", m.Home))
			}
			sameWorkspaces(t, m, runtime)
		})
	}
}
