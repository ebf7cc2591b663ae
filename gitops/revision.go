package gitops

import (
	"encoding/hex"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"sort"
	"strconv"
	"strings"
)

// ErrNoRevision means that a name is no commit here.
var ErrNoRevision = errors.New("no such revision")

// ErrNoAncestor means that a revision's ~ and ^ steps lead past the start of history.
var ErrNoAncestor = errors.New("no such ancestor")

// Resolve reads a ref name or abbreviated hash, followed by any ~N and ^N steps.
func (r *Repo) Resolve(revision string) (Hash, error) {
	name := revision
	if i := strings.IndexAny(revision, "~^"); i >= 0 {
		name = revision[:i]
	}
	hash, err := r.resolveName(name)
	if err != nil {
		return Hash{}, err
	}
	steps := regexp.MustCompile(`[~^]\d{0,9}`).FindAllString(revision[len(name):], -1)
	if name+strings.Join(steps, "") != revision {
		return Hash{}, ErrNoRevision
	}
	for _, step := range steps {
		n, err := strconv.Atoi(step[1:])
		if err != nil {
			n = 1
		}
		generations, parent := n, 0
		if step[0] == '^' {
			generations, parent = min(n, 1), n-1
		}
		for range generations {
			commit, err := r.Commit(hash)
			if err != nil {
				return Hash{}, err
			} else if parent >= len(commit.Parents) {
				return Hash{}, ErrNoAncestor
			}
			hash = commit.Parents[parent]
		}
	}
	return hash, nil
}

func (r *Repo) resolveName(name string) (hash Hash, err error) {
	if name == "HEAD" || name == "@" {
		if name, err = r.HeadRef(); err != nil {
			return Hash{}, err
		}
	}
	for _, prefix := range []string{"", TagPrefix, BranchPrefix, "refs/remotes/"} {
		if !ValidRef(prefix + name) {
			continue
		}
		if hash, err := r.Ref(prefix + name); err != nil {
			return Hash{}, err
		} else if !hash.IsZero() {
			return r.Peel(hash)
		}
	}
	var found Hash
	for _, hash := range r.withPrefix(strings.ToLower(name)) {
		if _, err := r.Commit(hash); err != nil {
			continue
		} else if !found.IsZero() && found != hash {
			return Hash{}, ErrNoRevision // ambiguous
		}
		found = hash
	}
	if found.IsZero() {
		return Hash{}, ErrNoRevision
	}
	return found, nil
}

// withPrefix lists the objects whose name starts with prefix.
func (r *Repo) withPrefix(prefix string) []Hash {
	if len(prefix) < 4 || strings.Trim(prefix, "0123456789abcdef") != "" {
		return nil
	}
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
	loose, _ := os.ReadDir(filepath.Join(r.store.dir, prefix[:2]))
	for _, entry := range loose {
		if hash, ok := ParseHash(prefix[:2] + entry.Name()); ok && strings.HasPrefix(entry.Name(), prefix[2:]) {
			hashes = append(hashes, hash)
		}
	}
	return hashes
}
