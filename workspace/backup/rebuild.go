package backup

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/internal/fault"
)

// rebuildDir holds the fresh copy. While it exists, a rebuild is unfinished.
const rebuildDir = "openclaw/rebuild"

func (j *job) isDamage(err error) bool {
	damage, ok := errors.AsType[*gitops.DamageError](err)
	return ok && damage.Dir == j.repo.Dir
}

// checkHealth looks for the damage that a crash or a careless hand leaves, and that a backup might not trip over.
func (j *job) checkHealth(ctx context.Context) error {
	if _, err := j.repo.Refs(trackingPrefix); j.isDamage(err) { // they only cache what the remote says
		_ = os.RemoveAll(j.repo.Path(trackingPrefix))
	}
	head, err := j.head()
	switch {
	case err != nil:
		return err
	case disk.Exists(j.repo.Path(rebuildDir)):
		return &gitops.DamageError{Dir: j.repo.Dir, Err: errors.New("an earlier rebuild was cut short")}
	case head.Old.IsZero() && j.journal.Pushed != "":
		return &gitops.DamageError{Dir: j.repo.Dir, Err: errors.New("its branch is gone")}
	}
	return j.repo.CheckQuickly(ctx, head.Old)
}

// rebuild sets the repository's objects and refs aside and fetches them afresh. The live files are not touched.
func (j *job) rebuild(ctx context.Context, cause error) error {
	j.journal.backedUp = true
	fresh, tip, err := j.fetchAfresh(ctx, rebuildDir)
	if err != nil {
		return fault.Errorf("%w, and it could not be rebuilt from the remote: %w", cause, err).
			Fix("run %s again once the remote can be reached; your files are untouched", j.command("backup"))
	}
	local, _ := j.repo.HeadRef() // it may be the damaged part
	local, old := cmp.Or(local, gitops.BranchRef(defaultBranch)), gitops.HeadOf(j.ws.Path)
	if !tip.IsZero() {
		err = fresh.UpdateRef(gitops.Update{Ref: local, New: tip})
	}
	if fresh.Close(); err != nil {
		return err
	}
	j.repo.Close()
	aside := disk.Unused(j.repo.Path("openclaw/damaged-"+disk.Stamp()), "")
	if err := os.Mkdir(aside, 0o700); err != nil {
		return err
	}
	for _, name := range []string{"objects", "refs", "packed-refs", "logs", "index", "shallow", "ORIG_HEAD", "FETCH_HEAD"} {
		for _, move := range [][2]string{{j.repo.Path(name), filepath.Join(aside, name)}, {fresh.Path(name), j.repo.Path(name)}} {
			if err := disk.Rename(move[0], move[1]); err != nil && !disk.Absent(err) {
				return err
			}
		}
	}
	if err := errors.Join(j.repo.SetHeadRef(local), os.RemoveAll(fresh.Dir)); err != nil {
		return err
	}
	reopened, err := gitops.Open(j.repo.Dir)
	if err != nil {
		return err
	}
	j.repo, reopened.Progress, j.journal.Pushed, j.Changes = reopened, j.Progress, "", j.Changes[:0]
	clear(j.vetted)
	j.notice(cause.Error()+"; it was rebuilt from the remote, and the old data is in "+aside, "")
	if !old.IsZero() && old != tip {
		j.warn("backups up to "+gitops.Short(old)+" had not been pushed; the present files are saved again, but that history is only in "+aside, "")
	}
	return nil
}

// fetchAfresh fetches the backup into a new repository below .git, and returns the commit that the live files stem from.
func (j *job) fetchAfresh(ctx context.Context, name string) (fresh *gitops.Repo, tip gitops.Hash, err error) {
	r, err := j.remote(ctx)
	if err != nil {
		return nil, tip, err
	}
	dir := j.repo.Path(name)
	if err := os.RemoveAll(dir); err != nil {
		return nil, tip, err
	}
	if fresh, err = gitops.Init(dir, defaultBranch, true); err != nil {
		return nil, tip, err
	}
	fresh.Progress = j.Progress
	refs, err := j.fetch(ctx, r, fresh)
	if err != nil {
		fresh.Close()
		return nil, tip, errors.Join(err, os.RemoveAll(dir))
	}
	// Building on a newer commit from another machine would undo that machine's work.
	pushed, _ := gitops.ParseHash(j.journal.Pushed)
	for _, known := range []gitops.Hash{gitops.HeadOf(j.ws.Path), pushed} {
		if fresh.Has(known) {
			return fresh, known, nil
		}
	}
	tip = refs[gitops.BranchRef(j.Branch)]
	for commit, err := range fresh.History(tip, refs[gitops.BranchRef(j.machineBranch())]) {
		if err != nil {
			return fresh, tip, err
		} else if trailer(commit, machineTrailer) == j.repo.Config.Get(machineKey) {
			return fresh, commit.Hash, nil
		}
	}
	return fresh, tip, nil
}
