package backup

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/gitops/remote"
	"openclaw-ws/openclaw/internal/fault"
	"openclaw-ws/openclaw/internal/text"
)

var (
	errUnvetted  = errors.New("the remote lacks history that holds a secret")
	errUnfetched = errors.New("the remote keeps moving on")
	errForeign   = errors.New("already holds a backup or other history that this workspace does not share")
)

func foreign(url string) error {
	return fault.Errorf("the remote %s %w", url, errForeign).
		Fix("to bring that backup here, run `openclaw ws migrate %s`; for a new backup, use an empty repository", text.ShellQuote(url))
}

// push makes sure that the remote has tip.
func (j *job) push(ctx context.Context, tip gitops.Hash) error {
	r, err := j.remote(ctx)
	if err != nil {
		return err
	}
	tags, err := j.pendingTags(tip)
	if err != nil {
		return err
	}
	j.Pushed = false
	// With nothing to send, a server is asked once a day. A folder costs nothing to look at.
	if len(tags) == 0 && r.Kind != remote.Path && j.journal.Pushed == tip.String() && recent(j.journal.LastPush) {
		if j.Pushed, err = j.judgeKnown(tip); j.Pushed || err != nil {
			return err
		}
	}
	if err := j.checkPrivate(ctx, r); err != nil {
		return err
	}
	for range 8 {
		err = r.With(ctx, remote.ForPush, func(s remote.Session) error { return j.send(ctx, s, tip, tags) })
		if errors.Is(err, errUnfetched) {
			if _, err := j.fetch(ctx, r, j.repo); err != nil {
				return err
			}
		} else if !errors.Is(err, gitops.ErrRefMoved) {
			break
		}
	}
	if err != nil {
		return err
	}
	j.journal.Pushed, j.journal.LastPush = tip.String(), time.Now()
	if j.Pushed, err = j.judgeKnown(tip); err != nil {
		return err
	}
	return nil
}

// judgeKnown reports whether the remote had tip when last seen, and says where the two branches stand.
func (j *job) judgeKnown(tip gitops.Hash) (bool, error) {
	shared, sharedErr := j.repo.Ref(trackingPrefix + j.Branch)
	if sharedErr != nil || shared == tip {
		return sharedErr == nil && !tip.IsZero(), sharedErr
	}
	own, err := j.repo.Ref(trackingPrefix + j.machineBranch())
	if err != nil {
		return false, err
	}
	if unshared, err := j.repo.Missing([]gitops.Hash{tip}, []gitops.Hash{shared}); err != nil {
		return false, err
	} else if len(unshared) == 0 {
		j.notice("the remote has newer work from another machine", "merge it with "+j.command("sync"))
		return true, nil
	}
	if own == tip {
		j.warn("the remote branch "+j.Branch+" has moved on, so this machine's backup is on "+j.machineBranch(), "merge the two with "+j.command("sync"))
	}
	return own == tip, nil
}

// send is one attempt at a push. It never forces.
func (j *job) send(ctx context.Context, s remote.Session, tip gitops.Hash, tags gitops.Refs) error {
	refs := s.Refs()
	if theirs := refs[gitops.BranchRef(j.Branch)]; !theirs.IsZero() && !j.repo.Has(theirs) {
		return errUnfetched
	}
	has := j.sharedWith(refs)
	update, err := j.updateFor(refs, tip)
	if err != nil {
		return err
	}
	commits, err := j.repo.Missing([]gitops.Hash{tip}, has)
	if err != nil {
		return err
	}
	if findings, err := j.vet(ctx, commits); err != nil || len(findings) > 0 {
		return cmp.Or(err, j.noteRemote(refs), errUnvetted)
	}
	updates := j.tagUpdates(refs, tags)
	if update.Old != update.New {
		updates = slices.Insert(updates, 0, update)
	}
	if update.Ref == gitops.BranchRef(j.Branch) {
		merged, err := j.mergedBranches(refs, update.New)
		if updates = append(updates, merged...); err != nil {
			return err
		}
	}
	if len(updates) > 0 {
		if err := s.Push(ctx, j.repo, commits, updates); err != nil {
			return err
		}
		if folder := s.Folder(); folder != nil {
			_ = j.tidy(ctx, folder) // it reports trouble there as a notice
		}
	}
	refs = maps.Clone(refs)
	for _, u := range updates {
		refs[u.Ref] = u.New
	}
	return cmp.Or(j.noteRemote(refs), j.clearTags(tags))
}

// sharedWith returns the tips of the remote's branches that are here too.
func (j *job) sharedWith(refs gitops.Refs) []gitops.Hash {
	var shared []gitops.Hash
	for ref, hash := range refs {
		if strings.HasPrefix(ref, gitops.BranchPrefix) && j.repo.Has(hash) {
			shared = append(shared, hash)
		}
	}
	return shared
}

// updateFor picks the remote branch that can take tip: the shared one, or else this machine's.
func (j *job) updateFor(refs gitops.Refs, tip gitops.Hash) (gitops.Update, error) {
	ref := gitops.BranchRef(j.Branch)
	theirs := refs[ref]
	if forward, err := j.repo.Contains(theirs, tip); forward || err != nil {
		return gitops.Update{Ref: ref, Old: theirs, New: tip}, err
	}
	switch base, err := j.repo.MergeBase(tip, theirs); {
	case err != nil || base == tip:
		return gitops.Update{Ref: ref, Old: theirs, New: theirs}, err
	case base.IsZero():
		return gitops.Update{}, foreign(j.Remote)
	}
	ref = gitops.BranchRef(j.machineBranch())
	forward, err := j.repo.Contains(refs[ref], tip)
	if !forward && err == nil { // a copy of this machine uses the name, or history was rewritten here
		err = j.repo.Configure([2]string{machineKey, j.newMachineName()})
		ref = gitops.BranchRef(j.machineBranch())
	}
	return gitops.Update{Ref: ref, Old: refs[ref], New: tip}, err
}

// mergedBranches returns the deletions of the machine branches that tip contains.
func (j *job) mergedBranches(refs gitops.Refs, tip gitops.Hash) ([]gitops.Update, error) {
	var deletions []gitops.Update
	for ref, hash := range refs {
		if j.syncing && isMachineBranch(strings.TrimPrefix(ref, gitops.BranchPrefix), j.Branch) {
			if merged, err := j.repo.Contains(hash, tip); err != nil {
				return nil, err
			} else if merged {
				deletions = append(deletions, gitops.Update{Ref: ref, Old: hash})
			}
		}
	}
	return deletions, nil
}
