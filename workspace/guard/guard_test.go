package guard

import (
	"fmt"
	"iter"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/templates"
	"openclaw-ws/openclaw/workspace"
	"openclaw-ws/openclaw/workspace/snapshot"
)

// files is a workspace: each path with its content.
type files map[string]string

func (f files) view() snapshot.View {
	var list gitops.Files
	for _, name := range slices.Sorted(maps.Keys(f)) {
		list = append(list, gitops.File{Path: name, Mode: gitops.Regular, Hash: gitops.HashBlob([]byte(f[name]))})
	}
	return snapshot.View{Files: list, Read: func(file gitops.File) (snapshot.Text, error) { return snapshot.TextOf([]byte(f[file.Path]), nil) }}
}

func facts(about string, n int) string {
	var out strings.Builder
	for i := range n {
		fmt.Fprintf(&out, "- fact %d of %s\n", i, about)
	}
	return out.String()
}

func note(day int) string { return fmt.Sprintf("memory/day-%03d.md", day) }

func agent() files {
	f := files{"project/main.go": "package main\n", "project/go.mod": "module x\n", "project/README": "hello\n"}
	for _, name := range []string{"AGENTS.md", "SOUL.md", "IDENTITY.md", "USER.md", "MEMORY.md", "TOOLS.md", "HEARTBEAT.md", "DREAMS.md", "docs/extra.md"} {
		f[name] = facts(name, 40)
	}
	for i := range 20 {
		f[note(i)] = facts(note(i), 8)
	}
	for _, skill := range []string{"a", "b", "c", "d"} {
		f["skills/"+skill+"/SKILL.md"] = facts(skill, 10)
	}
	return f
}

// replay backs up after each step, and returns what the guard said of each backup.
func replay(t *testing.T, start files, steps ...func(files)) []string {
	t.Helper()
	history, flags := []files{start}, [][]Loss{nil}
	earlier := func(path string) iter.Seq[Backup] {
		return func(yield func(Backup) bool) {
			for i, state := range slices.Backward(history) {
				if !yield(Backup{View: state.view(), Flagged: slices.ContainsFunc(flags[i], func(l Loss) bool { return l.Path == path })}) {
					return
				}
			}
		}
	}
	var said []string
	for _, step := range steps {
		before := history[len(history)-1]
		after := maps.Clone(before)
		step(after)
		verdict, err := Judge(Case{Workspace: workspace.Workspace{ExtraMemory: []string{"docs"}}, Before: before.view(), After: after.view(), Earlier: earlier})
		if err != nil {
			t.Fatal(err)
		}
		if verdict.Wipe != "" {
			said = append(said, "wipe")
		}
		for _, loss := range verdict.Losses {
			said = append(said, loss.Path)
		}
		history, flags = append(history, after), append(flags, verdict.Losses)
	}
	return said
}

func remove(prefixes ...string) func(files) {
	return func(f files) {
		maps.DeleteFunc(f, func(name, _ string) bool {
			return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
		})
	}
}

func empty(prefix string) func(files) {
	return func(f files) {
		for name := range f {
			if strings.HasPrefix(name, prefix) {
				f[name] = ""
			}
		}
	}
}

func keep(name string, lines int) func(files) { return func(f files) { f[name] = facts(name, lines) } }

func rewrite(name, word string) func(files) {
	return func(f files) { f[name] = strings.Repeat(strings.Repeat(word, 20)+"\n", 15) }
}

func TestRules(t *testing.T) {
	for name, test := range map[string]struct {
		steps []func(files)
		want  string
	}{
		"everything deleted":       {[]func(files){remove("")}, "wipe"},
		"everything emptied":       {[]func(files){empty("")}, "wipe"},
		"two persona files gone":   {[]func(files){remove("SOUL", "USER")}, "wipe"},
		"only the persona is left": {[]func(files){remove("memory", "skills", "project", "docs", "DREAMS")}, "wipe"},
		"a state file is made anew": {[]func(files){func(f files) {
			remove("memory", "skills", "project", "docs")(f)
			f[note(0)] = "anew"
		}}, "wipe"},
		"the persona goes by turns": {[]func(files){remove("SOUL"), remove("USER")}, "SOUL.md wipe"},
		"a skill cut to a stub":     {[]func(files){keep("skills/a/SKILL.md", 40), func(f files) { f["skills/a/SKILL.md"] = "TODO\n" }}, "skills/a/SKILL.md"},
		"a scratch note rewritten":  {[]func(files){rewrite(note(1), "a"), rewrite(note(1), "bb"), rewrite(note(1), "c"), rewrite(note(1), "dd")}, note(1)},
		"one persona file gone":     {[]func(files){remove("SOUL")}, "SOUL.md"},
		"memory gutted":             {[]func(files){keep("MEMORY.md", 5)}, "MEMORY.md"},
		"memory replaced":           {[]func(files){func(f files) { f["MEMORY.md"] = strings.Repeat("something else entirely\n", 50) }}, "MEMORY.md"},
		"memory shrinks slowly":     {[]func(files){keep("MEMORY.md", 24), keep("MEMORY.md", 15), keep("MEMORY.md", 9), keep("MEMORY.md", 2)}, "MEMORY.md"},
		"memory gutted twice":       {[]func(files){keep("MEMORY.md", 5), keep("MEMORY.md", 40), keep("MEMORY.md", 5)}, "MEMORY.md MEMORY.md"},
		"the dream diary gone":      {[]func(files){remove("DREAMS")}, "DREAMS.md"},
		"an extra path gutted":      {[]func(files){keep("docs/extra.md", 2)}, "docs/extra.md"},
		"a note written over":       {[]func(files){keep(note(3), 1)}, note(3)},
		"half the notes gone":       {[]func(files){remove("memory/day-00")}, "memory"},
		"notes go one by one":       {[]func(files){remove(note(0)), remove(note(1)), remove(note(2)), remove(note(3)), remove(note(4)), remove(note(5))}, "memory"},
		"skills emptied":            {[]func(files){empty("skills")}, "skills"},
		"one skill emptied":         {[]func(files){empty("skills/a")}, "skills/a/SKILL.md"},
		"all skills gone":           {[]func(files){remove("skills")}, "skills"},
		"two notes deleted":         {[]func(files){remove(note(0), note(1))}, ""},
		"a skill deleted":           {[]func(files){remove("skills/a")}, ""},
		"a project deleted":         {[]func(files){remove("project")}, ""},
		"the checklist cleared":     {[]func(files){empty("HEARTBEAT")}, ""},
		"memory trimmed":            {[]func(files){keep("MEMORY.md", 30), keep("MEMORY.md", 25)}, ""},
		"memory reworded":           {[]func(files){func(f files) { f["MEMORY.md"] = strings.ReplaceAll(f["MEMORY.md"], "fact", "a fact,") }}, ""},
		"the runtime's doctor runs": {[]func(files){func(f files) { f["AGENTS.md"] += f["TOOLS.md"]; remove("TOOLS", "HEARTBEAT")(f) }}, ""},
		"notes filed away": {[]func(files){func(f files) {
			for day := range 15 {
				f["memory/summary.md"] += f[note(day)]
				delete(f, note(day))
			}
		}}, ""},
		"reset to templates": {[]func(files){func(f files) {
			f["SOUL.md"], f["BOOTSTRAP.md"] = templates.Read("workspace/zh/SOUL.md"), "ritual"
			f["USER.md"] = "# User\n\nName:\n"
		}}, "wipe"},
	} {
		if got := strings.Join(replay(t, agent(), test.steps...), " "); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

// An agent that appends, edits, prunes its oldest notes and tries skills is left in peace.
func TestOrdinaryWork(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	oldest, next := 0, 20
	chores := []func(files){
		func(f files) { f[note(next)], next = facts(note(next), 8), next+1 },
		func(f files) { f[note(next-1)] += fmt.Sprintln("- later", random.Int()) },
		func(f files) { f["MEMORY.md"] += fmt.Sprintln("- learned", random.Int()) },
		func(f files) { _, f["MEMORY.md"], _ = strings.Cut(f["MEMORY.md"], "\n") },
		func(f files) { f["HEARTBEAT.md"] = facts(fmt.Sprint(random.Int()), random.IntN(6)) },
		func(f files) { f["skills/trial/SKILL.md"] = facts(fmt.Sprint(random.Int()), 5) },
		remove("skills/trial"),
		func(f files) {
			for ; next-oldest > 20; oldest++ {
				delete(f, note(oldest))
			}
		},
	}
	steps := make([]func(files), 300)
	for i := range steps {
		steps[i] = chores[random.IntN(len(chores))]
	}
	if said := replay(t, agent(), steps...); len(said) >= len(steps)*2/100 {
		t.Fatalf("flagged: %q", said)
	}
}
