package merge

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"openclaw-ws/openclaw/gitops"
)

type memory map[gitops.Hash][]byte

func (m memory) Blob(hash gitops.Hash) ([]byte, error) { return m[hash], nil }

func (m memory) AddBlob(data []byte) (gitops.Hash, error) {
	m[gitops.HashBlob(data)] = data
	return gitops.HashBlob(data), nil
}

type files map[string]string

func (m memory) store(f files) gitops.Files {
	var stored gitops.Files
	for _, name := range slices.Sorted(maps.Keys(f)) {
		hash, _ := m.AddBlob([]byte(f[name]))
		stored = append(stored, gitops.File{Path: name, Mode: gitops.Regular, Hash: hash})
	}
	return stored
}

func TestTrees(t *testing.T) {
	oldCopy := NewConflict("state.json", "b", gitops.HashBlob([]byte("old"))).Copy
	oldCode := NewConflict("a.py", "b", gitops.HashBlob([]byte("x = 0"))).Copy
	for name, test := range map[string]struct{ base, ours, theirs, want files }{
		"both add to a note":           {files{"a.md": "1\n"}, files{"a.md": "1\n2\n"}, files{"a.md": "1\n3\n"}, files{"a.md": "1\n2\n3\n"}},
		"line ends differ":             {files{"a.md": "1\n"}, files{"a.md": "1\n2\n"}, files{"a.md": "1\r\n3\r\n"}, files{"a.md": "1\n2\n3\n"}},
		"both change one line":         {files{"a.py": "1"}, files{"a.py": "2"}, files{"a.py": "3"}, files{"a.py": "2", "a.copy.py": "3"}},
		"an edit beats a delete":       {files{"a.md": "1"}, files{}, files{"a.md": "2"}, files{"a.md": "2"}},
		"and the other way":            {files{"a.md": "1"}, files{"a.md": "2"}, files{}, files{"a.md": "2"}},
		"an exclusion beats an edit":   {files{"excluded": "1"}, files{}, files{"excluded": "2"}, files{}},
		"a folder beats a file":        {files{}, files{"a": "1"}, files{"a/b": "2"}, files{"a.copy": "1", "a/b": "2"}},
		"two halves make a secret":     {files{"a.md": "1\n"}, files{"a.md": "1\nsec\n"}, files{"a.md": "1\nret\n"}, files{"a.md": "1\nsec\n", "a.copy.md": "1\nret\n"}},
		"a sealed copy keeps its type": {files{}, files{".openclaw-vault/m.key.age": "1"}, files{".openclaw-vault/m.key.age": "2"}, files{".openclaw-vault/m.key.age": "1", ".openclaw-vault/m.copy.key.age": "2"}},
		"a state file keeps one copy":  {files{}, files{"state.json": "1", oldCopy: "old"}, files{"state.json": "2"}, files{"state.json": "1", "state.copy.json": "2"}},
		"code keeps every copy":        {files{}, files{"a.py": "x = 1", oldCode: "x = 0"}, files{"a.py": "x = 2"}, files{"a.py": "x = 1", "a.copy.py": "x = 0x = 2"}},
	} {
		blobs := memory{}
		isExcluded := func(name string) bool { return name == "excluded" }
		result, err := Trees(blobs, Sides{
			Ours: blobs.store(test.ours), Incoming: blobs.store(test.base).Compare(blobs.store(test.theirs)), Machine: "b",
			WeExclude: isExcluded, TheyExclude: isExcluded,
			IsClean: func(_ string, content []byte) bool { return !strings.Contains(string(content), "sec\nret") },
		})
		slices.SortFunc(result.Files, func(a, b gitops.File) int { return strings.Compare(string(blobs[a.Hash]), string(blobs[b.Hash])) })
		got := files{}
		for _, file := range result.Files {
			got[regexp.MustCompile(`conflict-b-\w{7}`).ReplaceAllString(file.Path, "copy")] += string(blobs[file.Hash])
		}
		if err != nil || !maps.Equal(got, test.want) {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}
