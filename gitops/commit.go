package gitops

import (
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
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
	encoded, err := r.readEncoded(hash)
	if err != nil {
		return nil, err
	}
	var decoded object.Commit
	if err := decoded.Decode(encoded); err != nil || decoded.TreeHash.IsZero() {
		return nil, r.damaged("object %s is not a sound commit", hash)
	}
	commit := &Commit{
		Hash: hash, Tree: decoded.TreeHash, Parents: decoded.ParentHashes, Message: decoded.Message,
		Author: decoded.Author.Name, Email: decoded.Author.Email, When: decoded.Committer.When.Local(),
	}
	if r.isShallow(hash) {
		commit.Parents = nil
	}
	r.commits[hash] = commit
	return commit, nil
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
		encoded, err := r.readEncoded(hash)
		if err != nil || encoded.Type() != plumbing.TagObject {
			return hash, err
		}
		var tag object.Tag
		if err := tag.Decode(encoded); err != nil {
			return hash, r.damaged("tag %s: %w", hash, err)
		}
		hash = tag.Target
	}
}

var identityCleaner = strings.NewReplacer("<", "", ">", "", "\n", " ", "\x00", "")

// AddCommit stores commit and returns its hash.
func (b *Batch) AddCommit(commit Commit) (Hash, error) {
	who := object.Signature{Name: identityCleaner.Replace(commit.Author), Email: identityCleaner.Replace(commit.Email), When: commit.When}
	whole := object.Commit{Author: who, Committer: who, Message: commit.Message, TreeHash: commit.Tree, ParentHashes: commit.Parents}
	encoded := new(plumbing.MemoryObject)
	if err := whole.Encode(encoded); err != nil {
		return Hash{}, err
	}
	return b.addEncoded(encoded)
}
