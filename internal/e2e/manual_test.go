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

// Every example in every help runs, on a workspace that has a backup, and prints one JSON document.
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
			if strings.Contains(line, "schedule run") || strings.Contains(line, "secrets exec") { // these do not return a document of ours at once
				continue
			}
			m := machine(t)
			withForge(m, m.Home)
			m.Expect(0, "ws", "init")
			m.Stdin = "value"
			out := m.Exec(m.Command("sh", "-c", strings.Replace(line, "openclaw ", "openclaw --json ", 1)))
			if isUsage := out.Code == 2 && !strings.Contains(line, "before-upgrade"); isUsage || !json.Valid([]byte(out.Stdout)) || strings.Contains(out.Stdout, "s\": null") {
				t.Errorf("%s: exit %d\n%s", line, out.Code, out)
			}
		}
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
