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
	"openclaw-ws/openclaw/workspace/replica"
	"openclaw-ws/openclaw/workspace/store"
)

// rebuildDir holds the fresh copy. While it exists, a rebuild is unfinished.
const rebuildDir = "openclaw/rebuild"

// checkHealth looks for the damage that a crash or a careless hand leaves, and that a backup might not trip over.
func checkHealth(ctx context.Context, s *store.Store, hasPushed bool) error {
	repo := s.Repo
	if _, err := repo.Refs(replica.TrackingPrefix); s.IsDamage(err) { // they only cache what the remote says
		_ = os.RemoveAll(repo.Path(replica.TrackingPrefix))
	}
	head, err := s.Head()
	switch {
	case err != nil:
		return err
	case disk.Exists(repo.Path(rebuildDir)):
		return &gitops.DamageError{Dir: repo.Dir, Err: errors.New("an earlier rebuild was cut short")}
	case head.Old.IsZero() && hasPushed:
		return &gitops.DamageError{Dir: repo.Dir, Err: errors.New("its branch is gone")}
	}
	return repo.CheckQuickly(ctx, head.Old)
}

// rebuild sets the repository's objects and refs aside and fetches them afresh. The live files are not touched.
func (s *Session) rebuild(ctx context.Context, cause error) error {
	w, repo := s.Store.Workspace, s.Store.Repo
	s.journal.backedUp = true
	fresh, err := s.Replica.FetchAfresh(ctx, repo.Path(rebuildDir))
	if err != nil {
		return fault.Errorf("%w, and it could not be rebuilt from the remote: %w", cause, err).
			Fix("run %s again once the remote can be reached; your files are untouched", w.Command("backup"))
	}
	old := gitops.HeadOf(w.Path)
	pushed, _ := gitops.ParseHash(s.journal.Pushed)
	tip, err := stemIn(fresh, s.Store, old, pushed)
	if err != nil {
		fresh.Close()
		return err
	}
	aside, err := replaceData(repo, fresh, tip)
	if err != nil {
		return err
	}
	if s.Store.Repo, err = gitops.Open(repo.Dir); err != nil {
		s.Store.Repo = repo
		return err
	}
	s.Store.Repo.Progress, s.journal.Pushed = repo.Progress, ""
	s.Result.Changes = s.Result.Changes[:0]
	s.Result.Notice(cause.Error()+"; it was rebuilt from the remote, and the old data is in "+aside, "")
	if !old.IsZero() && old != tip {
		s.Result.Warn("backups up to "+gitops.Short(old)+" had not been pushed; the present files are saved again, but that history is only in "+aside, "")
	}
	return s.LoadPolicy()
}

// stemIn returns the commit in a fresh copy that the live files stem from. Building on a newer one from another machine would undo its work.
func stemIn(fresh *gitops.Repo, s *store.Store, likely ...gitops.Hash) (gitops.Hash, error) {
	for _, known := range likely {
		if fresh.Has(known) {
			return known, nil
		}
	}
	tips, err := replica.TipsIn(fresh, s.Branch())
	if err != nil {
		return gitops.Hash{}, err
	}
	for commit, err := range fresh.History(tips...) {
		if err != nil {
			return gitops.Hash{}, err
		}
		if store.MachineOf(commit) == s.Machine() {
			return commit.Hash, nil
		}
	}
	return cmp.Or(tips...), nil
}

// replaceData moves a fresh copy's objects and refs into a repository, with its branch at tip, and returns where the old ones went.
func replaceData(repo, fresh *gitops.Repo, tip gitops.Hash) (aside string, err error) {
	branch, _ := repo.HeadRef() // it may be the damaged part
	branch = cmp.Or(branch, gitops.BranchRef(store.DefaultBranch))
	err = fresh.SetRef(branch, tip)
	fresh.Close()
	if err != nil {
		return "", err
	}
	repo.Close()
	aside = disk.Unused(repo.Path("openclaw/damaged-"+disk.Stamp()), "")
	if err := disk.MakeDirs(aside, 0o700); err != nil {
		return "", err
	}
	for _, name := range []string{"objects", "refs", "packed-refs", "logs", "index", "shallow", "ORIG_HEAD", "FETCH_HEAD"} {
		for _, move := range [][2]string{{repo.Path(name), filepath.Join(aside, name)}, {fresh.Path(name), repo.Path(name)}} {
			if err := disk.Rename(move[0], move[1]); err != nil && !disk.Absent(err) {
				return "", err
			}
		}
	}
	if err := repo.SetHeadRef(branch); err != nil {
		return "", err
	}
	return aside, os.RemoveAll(fresh.Dir)
}
