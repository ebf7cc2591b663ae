package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"openclaw-ws/openclaw/internal/secreteval"
	"openclaw-ws/openclaw/internal/testkit"
)

// scanner measures, file by file, what we and the peers find and wrongly flag.
func (b *bench) scanner() {
	m, tools := b.machine(), []string{"openclaw"}
	for _, peer := range []string{"betterleaks", "gitleaks"} {
		if _, err := exec.LookPath(peer); err == nil {
			tools = append(tools, peer)
		}
	}
	fmt.Printf("\n| Files | %s |\n|---|%s\n", strings.Join(tools, " | "), strings.Repeat("--:|", len(tools)))
	report := func(title, dir string, parts ...string) {
		flagged := make([][]string, len(tools))
		for i, tool := range tools {
			flagged[i] = flaggedBy(m, tool, dir)
		}
		for _, part := range parts {
			all := len(strings.Split(m.Must("find", filepath.Join(dir, part), "-type", "f"), "\n"))
			fmt.Printf("| %s, %d %s |", title, all, map[string]string{"secret": "with a secret: found"}[part]+map[bool]string{true: "clean: flagged"}[part != "secret"])
			for _, paths := range flagged {
				n := len(slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !strings.HasPrefix(path, filepath.Join(dir, part)) }))
				fmt.Printf(" %.1f%% |", 100*float64(n)/float64(all))
			}
			fmt.Println()
		}
	}
	measure := func(title string, draw func(seed uint64) []secreteval.Case) {
		dir := b.TempDir()
		for seed := range uint64(3) {
			for _, c := range draw(100 + seed) {
				testkit.WriteFile(b, filepath.Join(dir, map[bool]string{true: "secret", false: "clean"}[c.Secret], fmt.Sprint(seed), c.Name, c.Path), c.Content)
			}
		}
		report(title, dir, "secret", "clean")
	}
	for _, group := range []secreteval.Group{secreteval.HeldOut, secreteval.Training} {
		measure("Sets in "+string(group), func(seed uint64) []secreteval.Case { return group.Cases(seed, group.Sets()...) })
	}
	measure("Generated", func(seed uint64) []secreteval.Case { return secreteval.Generate(400, seed) })
	report("Go "+runtime.Version()+" source", strings.TrimSpace(m.Must("go", "env", "GOROOT"))+"/src", ".")
	if *realDir != "" {
		report("Real files", *realDir, ".")
	}

	small := filepath.Join(b.TempDir(), "note.md")
	testkit.WriteFile(b, small, "# Notes\n\nThe token for the calendar is in the keyring.\n")
	ours := &side{Machine: m}
	if *realDir != "" {
		heading("Real files")
		b.scanRow(ours, *realDir)
	}
	heading("One small file")
	b.row("`ws scan FILE`", func() func() { return ours.openclaw("ws", "scan", small) })
	b.row("`--version`", func() func() { return ours.openclaw("--version") })
}

func (b *bench) scanRow(ours *side, dir string) {
	if peer, err := exec.LookPath("betterleaks"); err == nil {
		theirs := func() { ours.Must(peer, "dir", "--redact", "--no-banner", "--exit-code=0", dir) }
		b.row("Scan (betterleaks)", func() func() { return ours.openclaw("ws", "scan", dir) }, func() func() { return theirs })
	}
}

func flaggedBy(m *testkit.Machine, tool, dir string) []string {
	var findings []struct{ Path, File string }
	if tool == "openclaw" {
		var document struct {
			Findings *[]struct{ Path, File string }
		}
		document.Findings = &findings
		testkit.Check(m.T, json.Unmarshal([]byte(m.Run("ws", "scan", "--json", dir).Stdout), &document))
	} else {
		report := filepath.Join(m.T.TempDir(), "report.json")
		m.Must(tool, "dir", "--redact", "--no-banner", "--exit-code=0", "--report-format=json", "--report-path="+report, dir)
		data, err := os.ReadFile(report)
		testkit.Check(m.T, err, json.Unmarshal(data, &findings))
	}
	var paths []string
	for _, finding := range findings {
		paths = append(paths, finding.Path+finding.File)
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}
