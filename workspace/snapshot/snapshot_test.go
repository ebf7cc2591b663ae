package snapshot

import (
	"maps"
	"os"
	"testing"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/internal/testkit"
	"openclaw-ws/openclaw/secrets"
	"openclaw-ws/openclaw/workspace"
)

type files map[string]string

const gone = "(gone)"

// statesAfter commits some files, changes them, and returns the state of each path that is not simply saved as it was.
func statesAfter(t *testing.T, saved, changes files) files {
	t.Helper()
	w := workspace.Workspace{Path: t.TempDir()}
	repo, err := gitops.Init(w.File(".git"), "main", false)
	testkit.Check(t, err)
	defer repo.Close()
	source := Source{
		Workspace: w, Repo: repo, MaxSize: 1000, Progress: func(string, int, int) {},
		Scanner: &secrets.Scanner{Key: func() []byte { return nil }},
	}
	batch := repo.NewBatch()
	var stored []gitops.Change
	for name, content := range saved {
		testkit.WriteFile(t, w.File(name), content)
		hash, err := batch.AddBlob([]byte(content))
		testkit.Check(t, err)
		stored = append(stored, gitops.Change{Path: name, New: gitops.Version{Mode: gitops.Regular, Hash: hash}})
	}
	tree, err := batch.AddTree(gitops.Files{}.Apply(stored), nil)
	testkit.Check(t, err)
	base, err := batch.AddCommit(gitops.Commit{Tree: tree})
	testkit.Check(t, err, batch.Save())
	for name, content := range changes {
		testkit.WriteFile(t, w.File(name), content)
		if content == gone {
			testkit.Check(t, os.Remove(w.File(name)))
		}
	}
	s, err := Take(t.Context(), source, Options{Base: base})
	testkit.Check(t, err)
	s = s.KeepMoved(source)
	states := files{}
	for _, change := range s.Changes {
		states[change.Path] = "saved"
		if !change.New.Exists() {
			states[change.Path] = "deleted"
		}
	}
	for _, held := range s.Held {
		states[held.Name] += "held"
	}
	for _, omission := range s.LeftOut {
		states[omission.Path] += "left out"
	}
	return states
}

func TestStates(t *testing.T) {
	key := testkit.Key(1)
	for name, test := range map[string]struct{ saved, changes, want files }{
		"edits":                   {files{"a": "1", "b": "1", "c": "1"}, files{"a": "2", "b": gone, "d": "1"}, files{"a": "saved", "b": "deleted", "d": "saved"}},
		"a secret":                {files{"a": "1"}, files{"a": key, "b": key}, files{"a": "held", "b": "held"}},
		"too large":               {nil, files{"a": string(make([]byte, 1001))}, files{"a": "held"}},
		"a held file is moved":    {files{"x/a.md": "note\n"}, files{"x/a.md": gone, "y/A.md": "note\n" + key}, files{"x/a.md": "held", "y/A.md": "held"}},
		"our block, with no file": {nil, files{".env": "A=1", "node_modules/x": "1"}, files{".env": "left out", "node_modules/": "left out"}},
		"a rule and a saved file": {files{"a": "1"}, files{".gitignore": "a\nb\n", "a": "2", "b": "1"}, files{".gitignore": "saved", "a": "saved", "b": "left out"}},
		"a copy and its source":   {files{".gitignore": "/a.md"}, files{"a.conflict-m-0123456.md": "1"}, files{"a.conflict-m-0123456.md": "left out"}},
		"rules that vanish":       {files{"p/.gitignore": "hr/"}, files{"p/.gitignore": gone, "p/hr/a": "1"}, files{"p/hr/": "left out"}},
		"with nothing at stake":   {files{"p/.gitignore": "hr/"}, files{"p/.gitignore": gone}, files{"p/.gitignore": "deleted"}},
		"a rule that is removed":  {files{".gitignore": "a\nb\n"}, files{".gitignore": "b\n", "a": "1"}, files{".gitignore": "saved", "a": "saved"}},
		"a choice wins": {
			files{".gitignore": "m/\n!x\n", workspace.ChoicesFile: "/x\n!/m\n"},
			files{"x": "1", "m/a": "1", "m/.env": "A=1"}, files{"x": "left out", "m/a": "saved", "m/.env": "left out"},
		},
		"a choice within a choice": {files{workspace.ChoicesFile: "/p\n!/p/q/a\n"}, files{"p/q/a": "1", "p/q/b": "1"}, files{"p/q/a": "saved", "p/q/b": "left out"}},
		"our own files stay":       {files{workspace.PolicyFile: "version 1"}, files{workspace.PolicyFile: gone}, files{}},
		"a filter":                 {files{".gitattributes": "a filter=crypt\nb filter=lfs\n"}, files{"a": "1", "b": "1"}, files{"a": "held", "b": "saved"}},
		"a copy of a sealed file":  {files{workspace.SealedPath("a.md"): "x"}, files{"a.conflict-m-0123456.md": "1"}, files{"a.conflict-m-0123456.md": "held"}},
	} {
		if got := statesAfter(t, test.saved, test.changes); !maps.Equal(got, test.want) {
			t.Errorf("%s: got %q", name, got)
		}
	}
}
