package gitops

import (
	"context"
	"io"
	"path/filepath"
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
