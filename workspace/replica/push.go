package replica

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/gitops/remote"
	"openclaw-ws/openclaw/workspace/audit"
	"openclaw-ws/openclaw/workspace/store"
)

// ErrUnvetted means that the remote has lost history which may not be sent again. A new commit on the last clean one can be.
var ErrUnvetted = errors.New("the remote lacks history that holds a secret")

var errUnfetched = errors.New("the remote keeps moving on")

// Push is one request to bring a remote up to a commit.
type Push struct {
	Tip    gitops.Hash
	Vetter *audit.Vetter
	// Prune removes the machine branches that Tip has merged.
	Prune bool
	// Thorough checks that a folder has every object, even if none of its files has gone.
	Thorough bool
}

// Push makes sure that the remote has a commit. It asks the remote even if there is nothing new, and never forces.
func (r *Replica) Push(ctx context.Context, push Push) (Standing, error) {
	connection, err := r.connect(ctx)
	if err != nil {
		return Unpushed, err
	}
	if err := r.checkPrivate(ctx, connection); err != nil {
		return Unpushed, err
	}
	if err := r.pushBranch(ctx, connection, push); err != nil {
		return Unpushed, err
	}
	r.known.Pushed, r.known.LastPush = push.Tip.String(), time.Now()
	if err := r.pushTags(ctx, connection, push.Tip); err != nil {
		return Unpushed, err
	}
	return r.StandingOf(push.Tip)
}

func (r *Replica) pushBranch(ctx context.Context, connection *remote.Remote, push Push) (err error) {
	const attempts = 8
	repaired := false
	for range attempts {
		err = connection.With(ctx, remote.ForPush, func(s remote.Session) error { return r.send(ctx, s, push) })
		if errors.Is(err, errUnfetched) {
			if err = r.Fetch(ctx); err == nil {
				err = gitops.ErrRefMoved
			}
		}
		if !repaired && r.LacksObjects(err) {
			repaired = true
			if r.Repair(ctx) == nil {
				continue
			}
		}
		if !errors.Is(err, gitops.ErrRefMoved) {
			break
		}
	}
	return r.explainDamage(err)
}

// send is one attempt at a push.
func (r *Replica) send(ctx context.Context, s remote.Session, push Push) error {
	repo, refs := r.store.Repo, s.Refs()
	if theirs := refs[gitops.BranchRef(r.store.Branch())]; !theirs.IsZero() && !repo.Has(theirs) {
		return errUnfetched
	}
	if err := r.checkFolder(s, push.Thorough); err != nil {
		return err
	}
	updates, err := r.updatesFor(refs, push)
	if err != nil {
		return err
	}
	commits, err := repo.Missing([]gitops.Hash{push.Tip}, sharedWith(repo, refs))
	if err != nil {
		return err
	}
	findings, err := push.Vetter.Vet(ctx, commits)
	if err != nil {
		return err
	}
	if len(findings) > 0 {
		return errors.Join(ErrUnvetted, Track(repo, refs, r.store.Branch()))
	}
	if len(updates) > 0 {
		if err := s.Push(ctx, repo, commits, updates); err != nil {
			return err
		}
		r.tidyFolder(ctx, s.Folder())
	}
	refs = maps.Clone(refs)
	for _, update := range updates {
		refs[update.Ref] = update.New
	}
	return Track(repo, refs, r.store.Branch())
}

func (r *Replica) tidyFolder(ctx context.Context, folder *gitops.Repo) {
	if folder == nil {
		return
	}
	if err := folder.Tidy(ctx); err != nil {
		r.notes.Notice(fmt.Sprintf("%s was not tidied: %v", folder.Dir, err), "the next backup tries again")
		return
	}
	r.known.Inventory = new(folder.Inventory())
}

// sharedWith returns the tips of the remote's branches that are here too.
func sharedWith(repo *gitops.Repo, refs gitops.Refs) []gitops.Hash {
	var shared []gitops.Hash
	for ref, hash := range refs {
		if strings.HasPrefix(ref, gitops.BranchPrefix) && repo.Has(hash) {
			shared = append(shared, hash)
		}
	}
	return shared
}

func (r *Replica) updatesFor(refs gitops.Refs, push Push) ([]gitops.Update, error) {
	update, err := r.branchFor(refs, push.Tip)
	if err != nil {
		return nil, err
	}
	var updates []gitops.Update
	if update.Old != update.New {
		updates = append(updates, update)
	}
	if !push.Prune || update.Ref != gitops.BranchRef(r.store.Branch()) {
		return updates, nil
	}
	for _, ref := range slices.Sorted(maps.Keys(refs)) {
		if !isMachineBranch(strings.TrimPrefix(ref, gitops.BranchPrefix), r.store.Branch()) {
			continue
		}
		merged, err := r.store.Repo.Contains(refs[ref], update.New)
		if err != nil {
			return nil, err
		}
		if merged {
			updates = append(updates, gitops.Update{Ref: ref, Old: refs[ref]})
		}
	}
	return updates, nil
}

// branchFor picks the remote branch that can take tip: the shared one, or else this machine's.
func (r *Replica) branchFor(refs gitops.Refs, tip gitops.Hash) (gitops.Update, error) {
	repo, ref := r.store.Repo, gitops.BranchRef(r.store.Branch())
	theirs := refs[ref]
	if forward, err := repo.Contains(theirs, tip); forward || err != nil {
		return gitops.Update{Ref: ref, Old: theirs, New: tip}, err
	}
	switch base, err := repo.MergeBase(tip, theirs); {
	case err != nil, base == tip:
		return gitops.Update{Ref: ref, Old: theirs, New: theirs}, err
	case base.IsZero():
		return gitops.Update{}, Foreign(r.URL())
	}
	ref = gitops.BranchRef(r.OwnBranch())
	forward, err := repo.Contains(refs[ref], tip)
	if !forward && err == nil { // a copy of this machine uses the name, or history was rewritten here
		err = repo.Configure(gitops.Pair{Key: store.MachineKey, Value: r.machine.NewName()})
		ref = gitops.BranchRef(r.OwnBranch())
	}
	return gitops.Update{Ref: ref, Old: refs[ref], New: tip}, err
}
