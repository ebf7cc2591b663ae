package gitops

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
)

// Commit is a saved state with its ancestry.
type Commit struct {
	Hash, Tree    Hash
	Parents       []Hash
	Author, Email string
	When          time.Time
	Message       string
}

// Parent returns the first parent, or zero.
func (c *Commit) Parent() Hash {
	if len(c.Parents) == 0 {
		return Hash{}
	}
	return c.Parents[0]
}

// Subject returns the message's first line.
func (c *Commit) Subject() string {
	subject, _, _ := strings.Cut(strings.TrimSpace(c.Message), "\n")
	return subject
}

// Trailers returns the values of the "key: value" lines in the message's last paragraph.
func (c *Commit) Trailers(key string) []string {
	var values []string
	_, paragraph, _ := strings.CutLast("\n\n"+strings.TrimSpace(c.Message), "\n\n")
	for line := range strings.Lines(paragraph) {
		if value, ok := strings.CutPrefix(line, key+": "); ok {
			values = append(values, strings.TrimSuffix(value, "\n"))
		}
	}
	return values
}

// Commit reads a commit. Unlike blobs and trees, commits are read from one goroutine only.
func (r *Repo) Commit(hash Hash) (*Commit, error) {
	if commit, ok := r.commits[hash]; ok {
		return commit, nil
	}
	data, err := r.readAs(plumbing.CommitObject, hash)
	if err != nil {
		return nil, err
	}
	commit := decodeCommit(string(data))
	if commit.Hash = hash; commit.Tree.IsZero() {
		return nil, r.damaged("commit %s has no tree", hash)
	}
	if r.isShallow(hash) {
		commit.Parents = nil
	}
	r.commits[hash] = commit
	return commit, nil
}

// decodeCommit stands in for go-git's object package, which links OpenPGP and slows every start by a tenth.
func decodeCommit(data string) *Commit {
	headers, message, _ := strings.Cut(data, "\n\n")
	commit := &Commit{Message: message}
	for line := range strings.Lines(headers) {
		switch key, value, _ := strings.Cut(line, " "); key {
		case "tree":
			commit.Tree, _ = ParseHash(value)
		case "parent":
			parent, _ := ParseHash(value)
			commit.Parents = append(commit.Parents, parent)
		case "author":
			name, rest, _ := strings.Cut(value, "<")
			commit.Author = strings.TrimSpace(name)
			commit.Email, _, _ = strings.Cut(rest, ">")
		case "committer":
			_, when, _ := strings.CutLast(value, ">")
			stamp, _, _ := strings.Cut(strings.TrimSpace(when), " ")
			seconds, _ := strconv.ParseInt(stamp, 10, 37) // git too shows a garbled time as 1970
			commit.When = time.Unix(seconds, 0)
		}
	}
	return commit
}

func (r *Repo) isShallow(hash Hash) bool {
	return r.shallow != "" && strings.Contains(r.shallow, hash.String())
}

// TreeOf returns a commit's tree. The zero commit has the zero tree.
func (r *Repo) TreeOf(commit Hash) (Hash, error) {
	if commit.IsZero() {
		return Hash{}, nil
	}
	c, err := r.Commit(commit)
	if err != nil {
		return Hash{}, err
	}
	return c.Tree, nil
}

// Peel follows annotated tags to what they name.
func (r *Repo) Peel(hash Hash) (Hash, error) {
	for {
		kind, data, err := r.read(hash)
		if err != nil || kind != plumbing.TagObject {
			return hash, err
		}
		first, _, _ := strings.Cut(string(data), "\n")
		hash, _ = ParseHash(strings.TrimPrefix(first, "object "))
	}
}

var identityCleaner = strings.NewReplacer("<", "", ">", "", "\n", " ", "\x00", "")

// AddCommit stores commit and returns its hash.
func (b *Batch) AddCommit(commit Commit) (Hash, error) {
	data := fmt.Appendf(nil, "tree %s\n", commit.Tree)
	for _, parent := range commit.Parents {
		data = fmt.Appendf(data, "parent %s\n", parent)
	}
	who := fmt.Sprintf("%s <%s> %d %s", identityCleaner.Replace(commit.Author), identityCleaner.Replace(commit.Email), max(0, commit.When.Unix()), commit.When.Format("-0700"))
	return b.addObject(plumbing.CommitObject, fmt.Appendf(data, "author %s\ncommitter %[1]s\n\n%s", who, commit.Message))
}
