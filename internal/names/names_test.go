package names

import (
	"path"
	"strings"
	"testing"
)

func TestCopiesLeadBackToTheirSource(t *testing.T) {
	for _, name := range []string{"master.key", ".env", ".env.local", "id_rsa", "a.b/.aws/credentials", "笔记/一.md", "a.tar.gz"} {
		copied := NewConflict(name, "host-ab12", "0123456789").Path()
		for _, other := range []string{copied, AfterReset(name), AfterReset(copied), NewConflict(copied, "b", "abcdef0").Path()} {
			if other == name || Original(other) != name {
				t.Errorf("%s leads back to %s", other, Original(other))
			}
		}
	}
	for _, name := range []string{"notes.conflict-resolution.md", "a.conflict-b-1234567/c.md"} {
		if Original(name) != name {
			t.Errorf("%s was taken for a copy", name)
		}
	}
}

func TestFold(t *testing.T) {
	for a, b := range map[string]string{"Notes.MD": "notes.md", "caf\u00e9": "CAFE\u0301", "ΟΔΟΣ": "οδος"} {
		if Fold(a) != Fold(b) {
			t.Errorf("%s and %s are told apart", a, b)
		}
	}
	if Fold("cafe") == Fold("caf\u00e9") {
		t.Error("an accent is lost")
	}
}

func FuzzOriginal(f *testing.F) {
	f.Add("a/b.conflict-m-0123456.after-reset.md")
	f.Fuzz(func(t *testing.T, name string) {
		if dir, _ := path.Split(name); !strings.HasPrefix(Original(name), dir) {
			t.Fatal("the original lies in another folder")
		}
	})
}
