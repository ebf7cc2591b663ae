package gitops

import (
	"errors"
	"strings"
	"testing"

	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
)

// go-git reads and writes the repository through our store, and real git agrees with it.
func TestOpensWithGoGit(t *testing.T) {
	run, dir := gitRepo(t)
	run("commit", "--allow-empty", "-qm", "second")
	run("tag", "-am", "annotated", "beef")
	run("commit", "--allow-empty", "-qm", "third")
	repo, err := Open(dir + "/.git")
	if err != nil {
		t.Fatal(err)
	}
	defer repo.Close()
	for _, revision := range []string{"HEAD", "@~1", "HEAD^", "beef", "beef^0", strings.TrimSpace(run("rev-parse", "--short", "HEAD~1"))} {
		if hash, err := repo.Resolve(revision); err != nil || hash.String() != strings.TrimSpace(run("rev-parse", revision+"^{commit}")) {
			t.Errorf("%s is %s, %v", revision, hash, err)
		}
	}
	for revision, want := range map[string]error{"HEAD~99": ErrNoAncestor, "HEAD^2": ErrNoAncestor, "nothing": ErrNoRevision, "HEAD@{1}": ErrNoRevision, "": ErrNoRevision} {
		if _, err := repo.Resolve(revision); !errors.Is(err, want) {
			t.Errorf("%s: %v", revision, err)
		}
	}

	opened, err := repo.goGit()
	if err != nil {
		t.Fatal(err)
	}
	head, _ := repo.Resolve("HEAD")
	if _, err := opened.CreateTag("made", head, &git.CreateTagOptions{Message: "by go-git", Tagger: &object.Signature{Name: "t", Email: "t@localhost"}}); err != nil {
		t.Fatal(err)
	}
	run("fsck", "--strict")
	if got := strings.TrimSpace(run("rev-parse", "made^{commit}")); plumbing.NewHash(got) != head {
		t.Fatalf("the tag names %s", got)
	}
}
