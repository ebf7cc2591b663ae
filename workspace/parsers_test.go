package workspace

import (
	"reflect"
	"strings"
	"testing"

	"openclaw-ws/openclaw/internal/disk"
)

func FuzzPolicy(f *testing.F) {
	f.Add("version 1\nsync 0 3 * * *\nvault age1x\nallow 00ff \"a \\\"b\\\".md\"\n")
	f.Fuzz(func(t *testing.T, content string) {
		policy, err := ParsePolicy(content, "")
		if again, againErr := ParsePolicy(policy.encode(), ""); err == nil && (againErr != nil || again.encode() != policy.encode()) {
			t.Fatalf("%+v became %+v, %v", policy, again, againErr)
		}
	})
}

// The parsers of skills, attributes and JSONL take any text, and the ignore block keeps every byte around it.
func FuzzUserFiles(f *testing.F) {
	f.Add("---\nname: x\ndescription: >\n  folded\n---\nbody")
	f.Add("[attr]crypt filter=x\n\"a b\" crypt\n*.md -filter\n")
	f.Add("mine\n" + blockStart + "\n*.key\n" + blockEnd + "\nafter\n")
	f.Add(`{"messages": [{"role": "user", "content": "x"}]}`)
	f.Fuzz(func(t *testing.T, content string) {
		header, _ := splitFrontmatter(content)
		if strings.Contains(descriptionIn(header), "\n") {
			t.Fatal("a description has several lines")
		}
		if before, block, after := splitBlock(content); before+block+after != content {
			t.Fatal("bytes around the block are lost")
		}
		r := &rules{ignores: []layer{{patterns: content}}, attributes: []layer{{patterns: content}}, choices: ParseChoices(content)}
		file := File{Path: "data/a.jsonl", IfData: true, rules: r}
		r.omission(file.Path)
		file.Filter()
		Workspace{}.IsTranscript(file, strings.NewReader(content))
	})
}

func TestCutKeepsHeadAndTail(t *testing.T) {
	w := Workspace{Path: t.TempDir(), Limits: Limits{PerFile: 20_000, Total: 30_000}}
	for name, content := range map[string]string{"AGENTS.md": strings.Repeat("中", 20_000), "SOUL.md": "head" + strings.Repeat("😀", 10_001) + "tail"} {
		if err := disk.WriteFile(w.File(name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	files := w.Bootstrap()
	got := []any{files[0].Cut(), files[1].Chars, files[1].Limit, files[1].Content[:4], files[1].Content[len(files[1].Content)-4:], strings.ContainsRune(files[1].Content, '\ufffd')}
	if want := []any{false, 20_010, 10_000, "head", "tail", false}; !reflect.DeepEqual(got, want) {
		t.Fatalf("got %v, want %v", got, want)
	}
}
