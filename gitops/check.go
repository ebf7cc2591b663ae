package gitops

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync/atomic"

	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/internal/parallel"
)

// Check reads every object that the tips reach, compares it with its name, and returns their number.
func (r *Repo) Check(ctx context.Context, tips []Hash) (int, error) {
	commits, err := r.Missing(tips, nil)
	if err != nil {
		return 0, err
	}
	objects, err := r.objectsOf(commits)
	if err != nil {
		return 0, err
	}
	var done atomic.Int64
	return len(objects), parallel.Each(ctx, len(objects), func(i int) error {
		r.Progress("Verifying", int(done.Add(1)), len(objects))
		return r.CopyBlob(io.Discard, objects[i].hash)
	})
}

// CheckPresent fails if an object that the tips reach is missing. It reads no file's content.
func (r *Repo) CheckPresent(tips []Hash) error {
	commits, err := r.Missing(tips, nil)
	if err != nil {
		return err
	}
	objects, err := r.objectsOf(commits)
	if err != nil {
		return err
	}
	for _, object := range objects {
		if !r.Has(object.hash) {
			return r.damaged("object %s: %w", object.hash, ErrMissing)
		}
	}
	return nil
}

// Inventory is the files that hold a repository's objects. While none of them goes, no object does.
type Inventory struct {
	Packs []string `json:"packs"` // each with its size
	Loose int      `json:"loose"`
}

// Inventory lists the object files.
func (r *Repo) Inventory() Inventory {
	inventory := Inventory{Loose: len(r.looseObjects())}
	for _, p := range r.store.list(false) {
		inventory.Packs = append(inventory.Packs, filepath.Base(p.stem)+":"+strconv.FormatInt(p.size, 10))
	}
	return inventory
}

// Keeps reports whether all that an earlier inventory had is still there.
func (now Inventory) Keeps(earlier Inventory) bool {
	isGone := func(pack string) bool { return !slices.Contains(now.Packs, pack) }
	return now.Loose >= earlier.Loose && !slices.ContainsFunc(earlier.Packs, isGone)
}

// CheckPacks compares every pack and pack index with its checksum.
func (r *Repo) CheckPacks() error {
	for _, p := range r.store.list(true) {
		for _, path := range []string{p.stem + ".pack", p.stem + ".idx"} {
			file, stat, err := disk.Open(path)
			if disk.Absent(err) { // repacked meanwhile
				continue
			} else if err != nil {
				return err
			}
			_, err = verifyTrailer(file, stat.Size)
			_ = file.Close()
			if err != nil {
				return r.damaged("%s: %w", filepath.Base(path), err)
			}
		}
	}
	return nil
}

// CheckQuickly looks for what a power cut leaves behind plain git: files that were named but never
// filled. It removes empty loose objects, and only then checks all that tip reaches.
func (r *Repo) CheckQuickly(ctx context.Context, tip Hash) error {
	r.store.list(false)
	if r.store.truncated != "" {
		return r.damaged("%s is cut short", r.store.truncated)
	}
	suspect := false
	for _, object := range r.looseObjects() {
		if object.size == 0 {
			suspect = os.Remove(object.path) == nil || suspect
		}
	}
	if !suspect {
		return nil
	}
	_, err := r.Check(ctx, []Hash{tip})
	return err
}

type looseObject struct {
	hash Hash
	path string
	size int64
}

func (r *Repo) looseObjects() []looseObject {
	var objects []looseObject
	folders, _ := disk.List(r.store.dir)
	for _, folder := range folders {
		if len(folder.Name) != 2 {
			continue
		}
		entries, _ := disk.List(filepath.Join(r.store.dir, folder.Name))
		for _, entry := range entries {
			if hash, ok := ParseHash(folder.Name + entry.Name); ok && entry.Err == nil {
				objects = append(objects, looseObject{hash, filepath.Join(r.store.dir, folder.Name, entry.Name), entry.Stat.Size})
			}
		}
	}
	return objects
}
