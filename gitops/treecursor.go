package gitops

import (
	"bytes"
	"cmp"
	"sync"

	"github.com/go-git/go-git/v5/plumbing"
)

// treeCursor steps through an encoded tree.
type treeCursor struct {
	rest    []byte
	name    []byte
	version Version // zero at the end
}

func (r *Repo) openTree(hash Hash) (*treeCursor, error) {
	if hash.IsZero() {
		return &treeCursor{}, nil
	}
	data, err := r.readTree(hash)
	if err != nil {
		return nil, err
	}
	cursor := &treeCursor{rest: data}
	return cursor, r.advance(cursor)
}

func (r *Repo) advance(c *treeCursor) error {
	if len(c.rest) == 0 {
		c.name, c.version = nil, Version{}
		return nil
	}
	space, end := bytes.IndexByte(c.rest, ' '), bytes.IndexByte(c.rest, 0)
	if space < 5 || end <= space+1 || len(c.rest) < end+1+hashSize || bytes.IndexByte(c.rest[:end], '/') >= 0 {
		return r.damaged("a tree is garbled")
	}
	var mode Mode
	for _, digit := range c.rest[:space] {
		mode = mode<<3 | Mode(digit&7)
	}
	if mode != Folder && mode != Symlink && mode != Submodule && mode != Executable {
		mode = Regular // early git wrote other permissions
	}
	c.name, c.version = c.rest[space+1:end], Version{mode, Hash(c.rest[end+1:])}
	c.rest = c.rest[end+1+hashSize:]
	return nil
}

// compare orders two entries as git does: a folder sorts as if its name ended in a slash.
func (c *treeCursor) compare(other *treeCursor) int {
	switch {
	case !c.version.Exists():
		return 1
	case !other.version.Exists():
		return -1
	}
	n := min(len(c.name), len(other.name))
	return cmp.Or(bytes.Compare(c.name[:n], other.name[:n]), cmp.Compare(c.byteAt(n), other.byteAt(n)))
}

func (c *treeCursor) byteAt(i int) byte {
	switch {
	case i < len(c.name):
		return c.name[i]
	case c.version.Mode == Folder:
		return '/'
	}
	return 0
}

// recentTrees holds the trees that were read last. A walk through history needs each one at
// least twice: as a commit's parent, and then as that commit.
type recentTrees struct {
	mu    sync.Mutex
	next  int
	slots [16]struct {
		hash Hash
		data []byte
	}
}

func (r *Repo) readTree(hash Hash) ([]byte, error) {
	recent := &r.trees
	recent.mu.Lock()
	defer recent.mu.Unlock()
	for i := range recent.slots {
		if slot := &recent.slots[i]; slot.hash == hash {
			return slot.data, nil
		}
	}
	data, err := r.readAs(plumbing.TreeObject, hash)
	if slot := &recent.slots[recent.next]; err == nil {
		slot.hash = hash
		slot.data = data
		recent.next = (recent.next + 1) % len(recent.slots)
	}
	return data, err
}
