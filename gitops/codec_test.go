package gitops

import (
	"bytes"
	"crypto/sha1"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
)

// gitRepo makes a repository with real git, whose pack has deltas.
func gitRepo(t testing.TB) (git func(args ...string) string, dir string) {
	t.Helper()
	dir = t.TempDir()
	git = func(args ...string) string {
		command := exec.Command("git", append([]string{"-C", dir, "-c", "user.name=T", "-c", "user.email=t@localhost"}, args...)...)
		command.Env = []string{"HOME=" + dir, "GIT_CONFIG_NOSYSTEM=1", "PATH=" + os.Getenv("PATH")}
		out, err := command.Output()
		if err != nil {
			t.Fatalf("git %v: %v", args, err)
		}
		return string(out)
	}
	git("init", "-q")
	for i := range 3 {
		for _, name := range []string{"a.md", "dir/记.md", "dir.md"} {
			_ = os.Mkdir(filepath.Join(dir, "dir"), 0o755)
			if err := os.WriteFile(filepath.Join(dir, name), []byte(strings.Repeat(name+" and more\n", 20+i)), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		git("add", ".")
		git("commit", "-qm", "version")
	}
	return git, dir
}

func TestReadsEveryIndexVersion(t *testing.T) {
	git, dir := gitRepo(t)
	repo, err := Open(dir + "/.git")
	if err != nil {
		t.Fatal(err)
	}
	defer repo.Close()
	want, _ := repo.Files(HeadOf(dir))
	for _, version := range []string{"2", "3", "4"} {
		git("update-index", "--index-version", version)
		if got, err := repo.Staged(""); err != nil || len(got) != 3 || len(got.Compare(want)) > 0 {
			t.Errorf("version %s: %v, %v", version, got, err)
		}
	}
}

func FuzzIndex(f *testing.F) {
	git, dir := gitRepo(f)
	for _, version := range []string{"2", "4"} {
		git("update-index", "--index-version", version)
		data, _ := os.ReadFile(dir + "/.git/index")
		f.Add(data[:len(data)-hashSize])
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		files, err := decodeIndex(append(body, make([]byte, hashSize)...))
		if again, againErr := decodeIndex(encodeIndex(files)); err == nil && (againErr != nil || len(again.Compare(files)) > 0) {
			t.Fatalf("it does not survive a round trip: %v", againErr)
		}
	})
}

// Whatever pack is accepted holds objects that match their names.
func FuzzPack(f *testing.F) {
	git, _ := gitRepo(f)
	for _, option := range []string{"--delta-base-offset", "--no-reuse-delta"} {
		pack := git("pack-objects", "--all", "--stdout", option)
		f.Add([]byte(pack[:len(pack)-hashSize]))
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, body []byte) {
		file, err := os.CreateTemp(dir, "")
		if err != nil {
			t.Fatal(err)
		}
		defer discardTemp(file)
		checksum := sha1.Sum(body)
		size, _ := file.Write(append(body, checksum[:]...))
		p := &pack{file: file, size: int64(size), store: new(store), pending: map[Hash]int64{}}
		entries, err := p.nameObjects(func(string, int, int) {})
		for _, entry := range entries {
			var object collector
			if err == nil && p.stream(entry.offset, object.sink, 0) == nil && hashObject(object.kind, object.buffer.Bytes()) != entry.hash {
				t.Fatal("an object does not match its name")
			}
		}
	})
}

func FuzzDelta(f *testing.F) {
	f.Add([]byte(strings.Repeat("base text ", 20)), []byte("new "+strings.Repeat("base text ", 19)))
	f.Fuzz(func(t *testing.T, base, target []byte) {
		from := &spool{size: int64(len(base))}
		from.kind = plumbing.BlobObject
		from.buffer.Write(base)
		var out collector
		if err := applyDelta(out.sink, from, bytes.NewReader(packfile.DiffDelta(base, target))); err != nil || !bytes.Equal(out.buffer.Bytes(), target) {
			t.Fatalf("got %q, %v", out.buffer.Bytes(), err)
		}
		_ = applyDelta(new(collector).sink, from, bytes.NewReader(target)) // garbage must not crash it
	})
}

func FuzzTree(f *testing.F) {
	f.Add([]byte("100644 a\x00" + strings.Repeat("x", hashSize) + "40000 dir\x00" + strings.Repeat("y", hashSize)))
	f.Fuzz(func(t *testing.T, data []byte) {
		for cursor := (&treeCursor{rest: data}); new(Repo).advance(cursor) == nil && cursor.version.Exists(); {
			if len(cursor.name) == 0 || slices.Contains(cursor.name, '/') {
				t.Fatalf("an entry is called %q", cursor.name)
			}
		}
	})
}

func TestConfigEditsAreReadByGit(t *testing.T) {
	git, dir := gitRepo(t)
	git("config", "alias.keep", `!echo "a;b" # c`)
	repo, err := Open(dir + "/.git")
	if err != nil {
		t.Fatal(err)
	}
	for _, value := range []string{"plain", ` a "b" \ #;`, "two\n[core]\nlines", "C:\\我的"} {
		if err := repo.Configure(Pair{`remote.o"dd.url`, value}); err != nil || git("config", `remote.o"dd.url`) != value+"\n" {
			t.Errorf("%q: %v", value, err)
		}
	}
	if got := git("config", "alias.keep"); got != repo.Config.Get("alias.keep")+"\n" || !strings.HasSuffix(got, "# c\n") {
		t.Errorf("another key became %q", got)
	}
}

func FuzzConfig(f *testing.F) {
	f.Add("[core]\n\tbare = false ; c\n[remote \"origin\"]\n\turl = \"a\\\n b\"\n\tflag\n", "value")
	f.Add("[a]\nb = \\\n", "value")
	f.Fuzz(func(t *testing.T, source, value string) {
		edited, err := setConfig(source, "remote.origin.url", value)
		if err != nil {
			return
		}
		if config, err := parseConfig(edited); err != nil || config.Get("remote.origin.url") != value {
			t.Fatalf("%q reads back as %q, %v", edited, config.Get("remote.origin.url"), err)
		}
	})
}
