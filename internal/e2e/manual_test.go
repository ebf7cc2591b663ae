//go:build unix

package e2e

import (
	"encoding/json"
	"os"
	"regexp"
	"strings"
	"testing"

	"openclaw-ws/openclaw/internal/testkit"
)

// withForge makes the manual's example URLs lead to a folder.
func withForge(m *testkit.Machine, dir string) {
	m.Must("git", "config", "--global", "url."+dir+"/.insteadOf", "git@github.com:you/")
}

// forExamples returns a machine that has all that the examples name.
func forExamples(t *testing.T) *testkit.Machine {
	m := machine(t)
	withForge(m, m.Home)
	standInForSystemd(t, m)
	m.Must("rm", m.Home+"/bin/crontab")
	for _, name := range []string{"MEMORY.md", "SOUL.md", "AGENTS.md", "logs/decisions.log", "memory/2026-02-01.md", "skills/python-expert.md"} {
		m.Write(name, "# A line\n")
	}
	m.Must("sh", "-c", `cd "$0"; git init -qb main; git add '*.md'; GIT_COMMITTER_DATE=2026-02-01T12:00Z git commit -qm first; mkdir ~/usb ~/notes`, m.Workspace)
	m.Expect(0, "ws", "init", "--remote", "git@github.com:you/agent.git")
	return m
}

// prerequisites are what a user has run before an example, by a part of that example.
var prerequisites = map[string]string{
	"--at before-upgrade": "openclaw ws backup --tag before-upgrade",
	"--all --remote":      "rm -rf ~/.openclaw",
	"ws migrate":          "rm -rf ~/.openclaw",
	"--encrypt":           "openclaw ws vault enable",
	"vault unlock":        "openclaw ws vault enable",
	"archive restore":     "openclaw ws archive create -o workspace-backup-20260201.tar.gz",
	"sandbox remove":      "openclaw ws sandbox create review-1",
	"secrets get":         "openclaw ws secrets set OPENAI_API_KEY",
	"secrets remove":      "openclaw ws secrets set OPENAI_API_KEY",
	"remote login ":       "git -C ~/.openclaw/workspace remote set-url origin https://127.0.0.1:1/agent.git",
	"remote logout":       "git -C ~/.openclaw/workspace remote set-url origin https://127.0.0.1:1/agent.git",
}

// Every example in every help succeeds, and prints one JSON document.
func TestExamples(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../../docs/commands.md")
	testkit.Check(t, err)
	sections := strings.Split(string(page), "Example:\n")[1:]
	if len(sections) < 40 {
		t.Fatalf("only %d commands have examples", len(sections))
	}
	for _, section := range sections {
		examples, _, _ := strings.Cut(section, "```")
		for example := range strings.Lines(examples) {
			line := strings.NewReplacer("openclaw-ws ", "openclaw ws ", "/mnt/", "~/", "< token.txt", "").Replace(strings.TrimSpace(example))
			if !strings.Contains(line, "schedule run") && !strings.Contains(line, "secrets exec") { // these do not return a document of ours at once
				t.Run(line, func(t *testing.T) { runExample(t, line) })
			}
		}
	}
}

func runExample(t *testing.T, line string) {
	const fingerprint = "3fa81c07d2b96e54"
	m := forExamples(t)
	if strings.Contains(line, "ws secrets") || strings.Contains(line, "vault unlock") {
		m.StartKeyring()
	}
	if strings.Contains(line, fingerprint) {
		m.Write("TOOLS.md", testkit.Key(1))
		found := regexp.MustCompile(`"fingerprint": "(\w+)"`).FindStringSubmatch(m.Expect(3, "ws", "scan", "--json").Stdout)
		line = strings.Replace(line, fingerprint, found[1], 1)
	}
	for part, first := range prerequisites {
		if strings.Contains(line, part) && !strings.Contains(line, "https://") {
			m.Stdin = "value"
			m.Must("sh", "-c", strings.Replace(first, "openclaw ws", binary+" ws", 1))
		}
	}
	m.Stdin = "value"
	out := m.Exec(m.Command("sh", "-c", strings.Replace(line, "openclaw ", binary+" --json ", 1)))
	if out.Code != 0 || !json.Valid([]byte(out.Stdout)) || strings.Contains(out.Stdout, `s": null`) {
		t.Errorf("exit %d\n%s", out.Code, out)
	}
	if strings.Contains(line, "schedule") { // so that no run outlives its home
		m.Expect(0, "ws", "schedule", "disable")
	}
}

// The commands in the quick starts work in the order given.
func TestQuickStarts(t *testing.T) {
	t.Parallel()
	for _, file := range []string{"README.md", "docs/quickstart.zh.md"} {
		page, err := os.ReadFile("../../" + file)
		testkit.Check(t, err)
		forge, m, ran := t.TempDir(), machine(t), 0
		for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(string(page), -1) {
			for line := range strings.Lines(block[1]) {
				if strings.HasPrefix(line, "openclaw ws migrate") {
					m = machine(t)
				}
				if strings.HasPrefix(line, "openclaw ") {
					withForge(m, forge)
					standInForSystemd(t, m)
					m.Must("sh", "-c", binary+strings.TrimPrefix(line, "openclaw"))
					ran++
				}
			}
		}
		if ran < 5 {
			t.Errorf("%s has only %d commands", file, ran)
		}
	}
}
