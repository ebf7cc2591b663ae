package gitops

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/internal/fault"
)

const (
	lockPatience = 10 * time.Second // how long to wait for a live git
	lockGrace    = 2 * time.Second  // how long an ownerless lock must sit unchanged: its owner may be on another machine
	lockAncient  = 10 * time.Minute // an ownerless lock of this age needs no watching
)

// lockFile is git's NAME.lock: created exclusively, filled, then renamed over NAME.
type lockFile struct {
	file   *os.File
	target string
	done   bool
}

func (r *Repo) lock(name string) (*lockFile, error) {
	target := r.Path(name)
	path := target + ".lock"
	var watched disk.Stat
	start, watchedSince := time.Now(), time.Now()
	for pause := time.Millisecond; ; pause = min(2*pause, 100*time.Millisecond) {
		file, err := disk.Create(path, 0o644)
		switch {
		case err == nil:
			return &lockFile{file: file, target: target}, nil
		case time.Since(start) > lockPatience:
			return nil, fault.Errorf("another git process holds %s", path).Fix("let that git command finish, then run this again")
		case errors.Is(err, fs.ErrNotExist) && disk.Exists(r.Dir):
			if err := disk.MakeDirs(filepath.Dir(path), 0o755); err != nil {
				return nil, err
			}
			continue
		case !errors.Is(err, fs.ErrExist):
			return nil, err
		}
		stat, err := disk.Lstat(path)
		if !stat.Same(watched) {
			watched, watchedSince = stat, time.Now()
		}
		idle := time.Since(watchedSince) > lockGrace || time.Since(time.Unix(0, stat.Modified)) > lockAncient
		if err == nil && idle && !lockHasOwner(path, r.Dir) {
			if now, err := disk.Lstat(path); err == nil && now.Same(watched) {
				_ = os.Remove(path) // left by a killed process
			}
		}
		time.Sleep(pause)
	}
}

// fill writes the new content and makes it durable.
func (l *lockFile) fill(data []byte) error {
	if old, err := os.Stat(l.target); err == nil && old.Mode().Perm() != 0o644 {
		_ = l.file.Chmod(old.Mode().Perm())
	}
	_, err := l.file.Write(data)
	return errors.Join(err, disk.SyncClose(l.file))
}

// swap puts the filled file in place. Until its folder is synced, a power cut may bring back the old one.
func (l *lockFile) swap() error {
	err := disk.Rename(l.file.Name(), l.target)
	l.done = err == nil
	return err
}

// replace is fill and swap, made durable.
func (l *lockFile) replace(data []byte) error {
	if err := l.fill(data); err != nil {
		return err
	}
	if err := l.swap(); err != nil {
		return err
	}
	return disk.SyncDir(filepath.Dir(l.target))
}

func (l *lockFile) release() {
	if !l.done {
		l.done = true
		_ = l.file.Close()
		_ = os.Remove(l.file.Name())
	}
}
