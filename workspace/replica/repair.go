package replica

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/gitops/remote"
	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/internal/fault"
)

// ErrCorrupt marks a remote that was reached, and from which the backup cannot be had.
var ErrCorrupt = errors.New("the backup on the remote is corrupt")

// What git's servers say, in a refused push or a broken fetch, when their repository lacks an object.
var signsOfLoss = []string{
	"missing necessary objects", "unresolved delta", "bad object", "bad tree object", "unable to read", "could not read",
	"missing blob", "not our ref", "possible repository corruption",
}

// LacksObjects reports whether an error means that the remote has lost some of what it had.
func (r *Replica) LacksObjects(err error) bool {
	if err == nil || r.store.IsDamage(err) {
		return false
	}
	said := strings.ToLower(strings.ReplaceAll(err.Error(), "Could not read from remote", ""))
	return errors.Is(err, gitops.ErrMissing) || slices.ContainsFunc(signsOfLoss, func(sign string) bool { return strings.Contains(said, sign) })
}

// explainDamage gives damage to the remote its remedy.
func (r *Replica) explainDamage(err error) error {
	_, isDamage := errors.AsType[*gitops.DamageError](err)
	isRemotes := (isDamage && !r.store.IsDamage(err)) || errors.Is(err, gitops.ErrBadTransfer)
	if !isRemotes && !r.LacksObjects(err) {
		return err
	}
	return fault.Errorf("%w: %s", ErrCorrupt, err.Error()).
		Fix("the copy here is sound; back it up to a new remote with %s", r.store.Workspace.Command("init --remote URL"))
}

// checkFolder fails if a folder remote has lost an object. It looks only once one of its object files has gone, as after any repack.
func (r *Replica) checkFolder(s remote.Session, thorough bool) error {
	folder := s.Folder()
	if folder == nil {
		return nil
	}
	now := folder.Inventory()
	if !thorough && r.known.Inventory != nil && now.Keeps(*r.known.Inventory) {
		r.known.Inventory = &now
		return nil
	}
	if err := folder.CheckPresent(slices.Collect(maps.Values(r.branchesIn(s.Refs())))); err != nil {
		return err
	}
	r.known.Inventory = &now
	return nil
}

// branchesIn picks this workspace's branches.
func (r *Replica) branchesIn(refs gitops.Refs) gitops.Refs {
	own := maps.Clone(refs)
	maps.DeleteFunc(own, func(ref string, _ gitops.Hash) bool {
		branch, isBranch := strings.CutPrefix(ref, gitops.BranchPrefix)
		return !isBranch || !belongsTo(branch, r.store.Branch())
	})
	return own
}

// LookAtFolder says what is wrong with a folder remote that is thought to have tip. Of a server it says nothing.
func (r *Replica) LookAtFolder(ctx context.Context, tip gitops.Hash) error {
	address, err := r.Address()
	if err != nil || address.Kind != remote.Path {
		return err
	}
	w := r.store.Workspace
	if !disk.Exists(address.Path) && !disk.Exists(address.Path+".git") {
		return fault.Errorf("the remote %s is not there", address.Path).
			Fix("mount that disk; if the repository is gone for good, %s creates it again", w.Command("init"))
	}
	connection, err := Connect(r.machine, address.URL, w.Path, r.store.Git)
	if err != nil || connection.Kind != remote.Path {
		return err
	}
	return connection.With(ctx, remote.ForFetch, func(s remote.Session) error {
		if err := r.checkFolder(s, false); err != nil {
			return fault.Errorf("%w", err).Fix("%s repairs it from here", w.Command("backup"))
		}
		has, err := s.Folder().Contains(tip, slices.Collect(maps.Values(r.branchesIn(s.Refs())))...)
		if err == nil && !has {
			return fault.Errorf("the remote has lost the latest backup").Fix("%s sends it again", w.Command("backup"))
		}
		return err
	})
}

// Repair sends again all that the remote once had and that is here too. No ref moves.
func (r *Replica) Repair(ctx context.Context) error {
	connection, err := r.connect(ctx)
	if err != nil {
		return err
	}
	if err := r.checkPrivate(ctx, connection); err != nil {
		return err
	}
	repo := r.store.Repo
	err = connection.With(ctx, remote.ForPush, func(s remote.Session) error {
		tips, err := r.Tips()
		if err != nil {
			return err
		}
		// A server takes a pack only with a ref to set, if only to what it is.
		var keep []gitops.Update
		for ref, hash := range r.branchesIn(s.Refs()) {
			if repo.Has(hash) {
				tips = append(tips, hash)
			}
			keep = []gitops.Update{{Ref: ref, Old: hash, New: hash}}
		}
		commits, err := repo.Missing(tips, nil)
		if err != nil {
			return err
		}
		if len(keep) == 0 || len(commits) == 0 {
			return fmt.Errorf("%w, and nothing here can mend it", ErrCorrupt)
		}
		return s.Push(ctx, repo, commits, keep)
	})
	if err == nil {
		r.known.Inventory = nil
		r.notes.Notice("the remote had lost part of the backup, which was sent again from here", "check the disk or server that holds it")
	}
	return err
}

// Drill fetches the whole backup into dir and checks every object, repairing the remote if it lacks some. The caller closes and removes the copy.
func (r *Replica) Drill(ctx context.Context, dir string) (fresh *gitops.Repo, objects int, err error) {
	fresh, objects, err = r.drillOnce(ctx, dir)
	if r.LacksObjects(err) && r.Repair(ctx) == nil {
		fresh, objects, err = r.drillOnce(ctx, dir)
	}
	return fresh, objects, r.explainDamage(err)
}

func (r *Replica) drillOnce(ctx context.Context, dir string) (*gitops.Repo, int, error) {
	if address, _ := r.Address(); address.Kind == remote.Path && address.Path != "" {
		folder, err := remote.OpenFolder(address.Path)
		if err != nil {
			return nil, 0, err
		}
		defer folder.Close()
		if err := folder.CheckPacks(); err != nil {
			return nil, 0, err
		}
	}
	fresh, err := r.FetchAfresh(ctx, dir)
	if err != nil {
		return nil, 0, err
	}
	tips, err := TipsIn(fresh, r.store.Branch())
	objects := 0
	if err == nil {
		objects, err = fresh.Check(ctx, tips)
	}
	if err != nil {
		fresh.Close()
		return nil, 0, err
	}
	return fresh, objects, nil
}

// Disbelieve replaces what was known of the remote's branches with what a fresh copy shows.
func (r *Replica) Disbelieve(fresh *gitops.Repo) error {
	r.known.Pushed = ""
	for _, branch := range []string{r.store.Branch(), r.OwnBranch()} {
		actual, err := fresh.Ref(TrackingPrefix + branch)
		if err != nil {
			return err
		}
		if !r.store.Repo.Has(actual) {
			actual = gitops.Hash{}
		}
		if err := r.store.Repo.NoteRef(TrackingPrefix+branch, actual); err != nil {
			return err
		}
	}
	return nil
}
