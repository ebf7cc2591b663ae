package gitops

import (
	"encoding/hex"
	"errors"
	"io"
	"slices"
	"sort"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/storer"
)

const shortestAbbreviation = 4

// ErrNoRevision means that a name is no commit here.
var ErrNoRevision = errors.New("no such revision")

// ErrNoAncestor means that a revision's ~ and ^ steps lead past the start of history.
var ErrNoAncestor = errors.New("no such ancestor")

// Resolve reads a ref name or abbreviated hash, followed by any ~N and ^N steps.
func (r *Repo) Resolve(revision string) (Hash, error) {
	// go-git would pass over a reflog's @{...} and a :path in silence.
	if strings.Contains(revision, "@{") || strings.Contains(revision, ":") {
		return Hash{}, ErrNoRevision
	}
	name, steps := splitRevision(revision)
	start, err := r.resolveName(name)
	if err != nil {
		return Hash{}, err
	}
	repository, err := r.goGit()
	if err != nil {
		return Hash{}, err
	}
	hash, err := repository.ResolveRevision(plumbing.Revision(start.String() + steps))
	switch _, damaged := errors.AsType[*DamageError](err); {
	case err == nil:
		return *hash, nil
	case damaged:
		return Hash{}, err
	case errors.Is(err, io.EOF), errors.Is(err, plumbing.ErrObjectNotFound):
		return Hash{}, ErrNoAncestor
	}
	return Hash{}, ErrNoRevision
}

func splitRevision(revision string) (name, steps string) {
	if i := strings.IndexAny(revision, "~^"); i >= 0 {
		return revision[:i], revision[i:]
	}
	return revision, ""
}

// IsRefName reports whether a revision starts from HEAD, a tag or a branch.
func (r *Repo) IsRefName(revision string) bool {
	name, _ := splitRevision(revision)
	_, err := r.resolveRef(name)
	return !errors.Is(err, ErrNoRevision)
}

// resolveName prefers a ref, and refuses an ambiguous abbreviation, as git does. go-git takes the first hash that fits.
func (r *Repo) resolveName(name string) (Hash, error) {
	hash, err := r.resolveRef(name)
	if !errors.Is(err, ErrNoRevision) || len(name) < shortestAbbreviation {
		return hash, err
	}
	commits := slices.DeleteFunc(r.withPrefix(strings.ToLower(name)), func(hash Hash) bool {
		_, err := r.Commit(hash)
		return err != nil
	})
	if len(commits) != 1 {
		return Hash{}, ErrNoRevision
	}
	return commits[0], nil
}

func (r *Repo) resolveRef(name string) (Hash, error) {
	if name == "@" {
		name = "HEAD"
	}
	for _, prefix := range []string{"", TagPrefix, BranchPrefix, "refs/remotes/"} {
		ref, err := storer.ResolveReference(refStorer{r}, plumbing.ReferenceName(prefix+name))
		if err == nil {
			return ref.Hash(), nil
		}
		if !errors.Is(err, plumbing.ErrReferenceNotFound) {
			return Hash{}, err
		}
	}
	return Hash{}, ErrNoRevision
}

// withPrefix lists the objects whose name starts with prefix, each once.
func (r *Repo) withPrefix(prefix string) []Hash {
	var hashes []Hash
	for _, p := range r.store.list(false) {
		if p.open() != nil {
			continue
		}
		i := sort.Search(p.count, func(i int) bool { return hex.EncodeToString(p.name(i)) >= prefix })
		for ; i < p.count && strings.HasPrefix(hex.EncodeToString(p.name(i)), prefix); i++ {
			hashes = append(hashes, Hash(p.name(i)))
		}
	}
	for _, object := range r.looseObjects() {
		if strings.HasPrefix(object.hash.String(), prefix) {
			hashes = append(hashes, object.hash)
		}
	}
	plumbing.HashesSort(hashes)
	return slices.Compact(hashes)
}
