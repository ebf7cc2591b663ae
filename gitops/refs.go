package gitops

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/go-git/go-git/v5/plumbing"

	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/internal/fault"
	"openclaw-ws/openclaw/internal/parallel"
)

// The namespaces of branches and tags.
const (
	BranchPrefix = "refs/heads/"
	TagPrefix    = "refs/tags/"
)

const symbolicPrefix = "ref: "

// ErrRefMoved means that someone else changed a ref since it was read.
var ErrRefMoved = errors.New("the ref was moved by someone else")

// Refs maps full ref names to their values.
type Refs map[string]Hash

// Update moves a ref from Old to New. A zero hash stands for no ref.
type Update struct {
	Ref      string
	Old, New Hash
}

// BranchRef returns a branch's full ref name.
func BranchRef(branch string) string { return BranchPrefix + branch }

// ValidRef reports whether git accepts name as a full ref name.
func ValidRef(name string) bool {
	return strings.HasPrefix(name, "refs/") && plumbing.ReferenceName(name).Validate() == nil
}

// HeadRef returns the ref that HEAD names.
func (r *Repo) HeadRef() (string, error) {
	data, err := disk.ReadOptional(r.Path("HEAD"))
	if err != nil {
		return "", err
	}
	if ref, ok := strings.CutPrefix(strings.TrimSpace(string(data)), symbolicPrefix); ok && ValidRef(ref) {
		return ref, nil
	}
	if _, detached := ParseHash(string(data)); detached {
		return "", fault.Errorf("%s is not on a branch (detached HEAD)", filepath.Dir(r.Dir)).
			Fix("return to your branch with `git switch -`")
	}
	return "", r.damaged("HEAD is unreadable")
}

// SetHeadRef points HEAD at ref.
func (r *Repo) SetHeadRef(ref string) error {
	lock, err := r.lock("HEAD")
	if err != nil {
		return err
	}
	defer lock.release()
	return lock.replace([]byte(symbolicPrefix + ref + "\n"))
}

// Ref returns a ref's value, or zero if there is none or it is symbolic.
func (r *Repo) Ref(name string) (Hash, error) {
	data, err := os.ReadFile(r.Path(name))
	if disk.Absent(err) || errors.Is(err, syscall.EISDIR) {
		packed, err := r.packedRefs()
		return packed[name], err
	} else if err != nil || strings.HasPrefix(string(data), symbolicPrefix) {
		return Hash{}, err
	}
	hash, ok := ParseHash(string(data))
	if !ok {
		return Hash{}, r.damaged("the ref %s is empty or garbled", name)
	}
	return hash, nil
}

// Refs lists the refs under prefix, which ends in a slash.
func (r *Repo) Refs(prefix string) (Refs, error) {
	refs := Refs{}
	err := filepath.WalkDir(r.Path(prefix), func(path string, entry fs.DirEntry, err error) error {
		if disk.Absent(err) {
			return nil
		} else if err != nil || entry.IsDir() {
			return err
		}
		name := filepath.ToSlash(path[len(filepath.Clean(r.Dir))+1:])
		if !ValidRef(name) {
			return nil
		}
		hash, err := r.Ref(name)
		if !hash.IsZero() {
			refs[name] = hash
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	// Packed refs are read last: git gc writes them before it removes the loose ones.
	packed, err := r.packedRefs()
	for name, hash := range packed {
		if _, loose := refs[name]; !loose && strings.HasPrefix(name, prefix) {
			refs[name] = hash
		}
	}
	return refs, err
}

func (r *Repo) packedRefs() (Refs, error) {
	data, err := disk.ReadOptional(r.Path("packed-refs"))
	refs := Refs{}
	for line := range strings.Lines(string(data)) {
		value, name, _ := strings.Cut(strings.TrimSpace(line), " ")
		if hash, ok := ParseHash(value); ok {
			refs[name] = hash
		} else if line[0] != '#' && line[0] != '^' {
			return nil, r.damaged("packed-refs is garbled")
		}
	}
	return refs, err
}

// UpdateRef applies update durably, if the ref still has its Old value.
func (r *Repo) UpdateRef(update Update) error { return r.updateRef(update, nil) }

// SetRef durably gives a ref a value, whatever it had. The zero hash removes it.
func (r *Repo) SetRef(name string, hash Hash) error {
	old, err := r.Ref(name)
	if err != nil || old == hash {
		return err
	}
	return r.UpdateRef(Update{Ref: name, Old: old, New: hash})
}

// updateRef prepares the new value while ready makes durable what it will point at.
func (r *Repo) updateRef(update Update, ready func() error) error {
	if !ValidRef(update.Ref) {
		return fmt.Errorf("%q is not a valid ref name", update.Ref)
	}
	lock, err := r.lock(update.Ref)
	if err != nil {
		return err
	}
	defer lock.release()
	if current, err := r.Ref(update.Ref); err != nil {
		return err
	} else if current != update.Old {
		return fmt.Errorf("%s: %w", update.Ref, ErrRefMoved)
	}
	if update.New.IsZero() {
		return r.deleteRef(update.Ref)
	}
	steps := []func() error{func() error { return lock.fill([]byte(update.New.String() + "\n")) }}
	if ready != nil {
		steps = append(steps, ready)
	}
	if err := parallel.All(steps...); err != nil {
		return err
	}
	if err := lock.swap(); err != nil {
		return err
	}
	return disk.SyncDir(filepath.Dir(lock.target))
}

// NoteRef sets a ref that only caches knowledge, such as a remote-tracking one. After a
// power cut it has the new value or the old one.
func (r *Repo) NoteRef(name string, hash Hash) error {
	lock, err := r.lock(name)
	if err != nil {
		return err
	}
	defer lock.release()
	if hash.IsZero() {
		return r.deleteRef(name)
	}
	if err := lock.fill([]byte(hash.String() + "\n")); err != nil {
		return err
	}
	return lock.swap()
}

// deleteRef removes the packed value first, so that an older one cannot show through.
func (r *Repo) deleteRef(name string) error {
	if packed, err := r.packedRefs(); err != nil {
		return err
	} else if _, ok := packed[name]; ok {
		if err := r.unpackRef(name); err != nil {
			return err
		}
	}
	if err := os.Remove(r.Path(name)); err != nil && !disk.Absent(err) {
		return err
	}
	return nil
}

func (r *Repo) unpackRef(name string) error {
	lock, err := r.lock("packed-refs")
	if err != nil {
		return err
	}
	defer lock.release()
	data, err := disk.ReadOptional(lock.target)
	if err != nil {
		return err
	}
	var kept []byte
	dropping := false
	for line := range strings.Lines(string(data)) {
		if line[0] != '^' { // a ^ line belongs to the tag above it
			dropping = strings.HasSuffix(strings.TrimSpace(line), " "+name)
		}
		if !dropping {
			kept = append(kept, line...)
		}
	}
	return lock.replace(kept)
}
