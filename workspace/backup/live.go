package backup

import (
	"cmp"
	"context"
	"errors"
	"path"
	"slices"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/workspace"
)

// write replaces one live file with a stored version, or removes it.
type write struct {
	seen    gitops.File
	version gitops.Version
	unsaved bool // no commit has what is there now
}

// order puts ignore rules first, because they decide what may be removed, and removals before what may take their place.
func (w write) order() int {
	switch {
	case path.Base(w.seen.Path) == workspace.IgnoreFile && w.version.Exists():
		return 0
	case !w.version.Exists():
		return 1
	}
	return 2
}

// writeLive changes the live files. A saved file that is now ignored stays, and an unsaved one is
// first copied. It returns the paths that cannot be written here.
func (j *job) writeLive(ctx context.Context, writes []write) (unwritten []string, err error) {
	slices.SortStableFunc(writes, func(a, b write) int { return a.order() - b.order() })
	options := j.walkOptions(j.ws, j.git)
	var sealed []string
	for i, w := range writes {
		j.Progress("Writing", i+1, len(writes))
		name := w.seen.Path
		if !w.version.Exists() && (!w.seen.Exists() || !w.unsaved && !workspace.IsVaultPath(name) && j.ws.Ignores(name, options)) {
			continue
		}
		if err = ctx.Err(); err == nil && w.unsaved && w.seen.Exists() {
			err = j.keepCopy(name)
		}
		if err == nil {
			err = j.repo.Replace(j.ws.Path, w.seen, w.version)
		}
		if errors.Is(err, gitops.ErrObstructed) {
			j.warn(name+" stays in the backup only: "+err.Error(), "move away what is in its way, then run "+j.command("restore", name))
			unwritten, err = append(unwritten, name), nil
			continue
		} else if err != nil {
			break
		}
		j.Written = append(j.Written, describe([]gitops.Change{{Path: name, Old: w.seen.Version, New: w.version}})...)
		sealed = append(sealed, name)
	}
	return unwritten, cmp.Or(err, j.loadPolicy(), j.receiveSealed(sealed, false))
}

// keepCopy makes a file recoverable that no backup has, before it is replaced.
func (j *job) keepCopy(name string) error {
	if j.copier == nil {
		j.copier, j.copies = j.PrivateCopier(j.ws)
		j.notice("private copies of the replaced files that no backup has are in "+j.copies, "")
	}
	return j.copier(name)
}
