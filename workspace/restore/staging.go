package restore

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/internal/host"
	"openclaw-ws/openclaw/workspace"
	"openclaw-ws/openclaw/workspace/store"
)

const asideMark = ".openclaw-aside-"

// Staging is a folder in which a workspace is built before it takes the real one's place.
type Staging struct {
	workspace.Workspace // with the staging folder as its path

	target string
	inside bool // the target is a mount point, as in a container, and cannot be renamed
	unlock func()
}

// Stage makes an empty private folder on the same file system as the workspace.
func Stage(ctx context.Context, w workspace.Workspace, lockDir string) (*Staging, error) {
	unlock, err := disk.Lock(ctx, filepath.Join(lockDir, "staging.lock"))
	if err != nil {
		return nil, err
	}
	s := &Staging{Workspace: w, target: host.RealPath(w.Path), unlock: unlock}
	name := disk.TempPrefix + filepath.Base(s.target)
	beside, within := filepath.Join(filepath.Dir(s.target), name), filepath.Join(s.target, name)
	_, _ = os.RemoveAll(beside), os.RemoveAll(within) // left by a killed run
	s.Path = beside
	if err = disk.MakeDirs(beside, 0o700); disk.Exists(s.target) {
		// A rename across a mount point fails, which is the surest way to find one.
		if err == nil && os.Rename(beside, within) == nil {
			err = os.Rename(within, beside)
		} else {
			_ = os.Remove(beside)
			s.Path, s.inside = within, true
			err = os.Mkdir(within, 0o700)
		}
	}
	if err != nil {
		unlock()
		return nil, err
	}
	return s, nil
}

// Close removes whatever was not published.
func (s *Staging) Close() {
	_ = os.RemoveAll(s.Path)
	s.unlock()
}

// Publish makes the staged files durable and moves them into place, once no backup is at work there. The inner
// folders, where other agents live, stay. It returns where the rest has been set aside, or "" if there was none.
func (s *Staging) Publish(ctx context.Context, inner []string) (aside string, err error) {
	if old := (workspace.Workspace{Path: s.target}); store.IsInitialised(old) {
		unlock, err := store.Lock(ctx, old)
		if err != nil {
			return "", err
		}
		unlock() // Windows cannot rename a folder that holds an open file
	}
	if aside, err = s.swap(); err != nil || aside == "" {
		return aside, err
	}
	for _, name := range inner {
		from, to := filepath.Join(aside, name), filepath.Join(s.target, name)
		if !disk.Exists(from) || disk.Exists(to) {
			continue
		}
		if err := disk.MakeDirs(filepath.Dir(to), 0o755); err != nil {
			return aside, err
		}
		if err := disk.Rename(from, to); err != nil {
			return aside, err
		}
	}
	return aside, nil
}

func (s *Staging) swap() (aside string, err error) {
	if disk.Exists(s.target) {
		disk.OwnTreeLike(s.Path, s.target)
	} else {
		disk.OwnTreeLike(s.Path, filepath.Dir(s.target))
	}
	if err := disk.SyncTree(s.Path); err != nil {
		return "", err
	}
	if s.inside {
		return s.publishInside()
	}
	if disk.Exists(s.target) && os.Remove(s.target) != nil { // Remove takes only an empty folder
		aside = disk.Unused(s.target+asideMark+disk.Stamp(), "")
		if err := disk.Rename(s.target, aside); err != nil {
			return "", err
		}
	}
	if err := disk.Rename(s.Path, s.target); err != nil {
		if aside != "" && disk.Rename(aside, s.target) == nil {
			aside = ""
		}
		return aside, err
	}
	return aside, disk.SyncDir(filepath.Dir(s.target))
}

func (s *Staging) publishInside() (string, error) {
	aside := disk.Unused(filepath.Join(s.target, "old"+asideMark+disk.Stamp()), "")
	if err := os.Mkdir(aside, 0o700); err != nil {
		return "", err
	}
	// The repository leaves first and arrives last, so that no backup ever sees half a workspace.
	if err := os.Rename(filepath.Join(s.target, ".git"), filepath.Join(aside, ".git")); err != nil && !disk.Absent(err) {
		return aside, err
	}
	if err := moveEntries(s.target, aside); err != nil {
		return aside, err
	}
	if err := moveEntries(s.Path, s.target); err != nil {
		return aside, err
	}
	if os.Remove(aside) == nil {
		aside = ""
	}
	_ = os.Chmod(s.target, 0o700) // a volume may belong to someone else
	return aside, disk.SyncDir(s.target)
}

func moveEntries(from, to string) error {
	entries, err := os.ReadDir(from)
	slices.SortStableFunc(entries, func(a, b os.DirEntry) int {
		return strings.Count(a.Name()+"/", ".git/") - strings.Count(b.Name()+"/", ".git/")
	})
	for _, entry := range entries {
		name := entry.Name()
		stays := name == "lost+found" || strings.HasPrefix(name, disk.TempPrefix) || strings.Contains(name, asideMark)
		if err == nil && !stays {
			err = os.Rename(filepath.Join(from, name), filepath.Join(to, name))
		}
	}
	return err
}
