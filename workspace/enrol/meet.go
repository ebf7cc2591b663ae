package enrol

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/gitops/remote"
	"openclaw-ws/openclaw/internal/fault"
	"openclaw-ws/openclaw/workspace"
	"openclaw-ws/openclaw/workspace/replica"
	"openclaw-ws/openclaw/workspace/store"
)

// meetRemote creates the remote if that is wanted, and refuses one that is public or someone else's.
func (s *setup) meetRemote(ctx context.Context) error {
	r, err := replica.Connect(s.machine, s.address.URL, s.ws.Path, s.git)
	if err != nil {
		return err
	}
	if !s.options.AllowPublic && !replica.MayBePublic(s.git, s.address.URL) {
		if err := replica.RefusePublic(ctx, r, s.ws); errors.Is(err, replica.ErrPublic) {
			return fault.Errorf("%w", err).Fix("make it private; if you mean to publish this workspace, add --allow-public")
		}
	}
	err = r.With(ctx, remote.ForFetch, func(session remote.Session) error { return s.checkHistory(ctx, session) })
	s.branch = cmp.Or(s.branch, s.pushedBranch(nil))
	switch {
	case errors.Is(err, remote.ErrNotFound) && (r.Kind == remote.Path || s.options.Create):
		return s.createRemote(ctx, r)
	case errors.Is(err, replica.ErrForeign):
		return err
	case err != nil && s.head.Old.IsZero() && s.wasEnrolled() && !store.IsInitialised(s.ws):
		// A first commit now could never be joined to the backup that is there.
		return fault.Errorf("%s has lost its repository, and the remote cannot be read: %w", s.ws.Path, err).Fix("run this again once it can")
	}
	s.unreachable = err
	return nil
}

func (s *setup) createRemote(ctx context.Context, r *remote.Remote) error {
	head := s.branch
	if strings.HasPrefix(head, replica.AgentPrefix) {
		head = store.DefaultBranch
	}
	err := r.Create(ctx, head)
	if err == nil && r.Kind != remote.Path {
		s.notes.Notice("created the private repository "+r.URL, "")
	}
	return err
}

// pushedBranch returns the branch that an adopted repository already pushes, or else the usual one.
func (s *setup) pushedBranch(refs gitops.Refs) string {
	if !s.adopted {
		return replica.BranchFor(s.ws)
	}
	upstream := strings.TrimPrefix(s.git.Get("branch."+s.localBranch()+".merge"), gitops.BranchPrefix)
	branch := cmp.Or(upstream, s.localBranch())
	known, _ := s.repo.Ref(replica.TrackingPrefix + branch) // unreadable counts as unknown
	pushes := upstream != "" || !known.IsZero()
	keepsRemote := s.options.Remote == nil && replica.URLOf(s.git) != ""
	switch tip := refs[gitops.BranchRef(branch)]; {
	case !tip.IsZero() && s.repo.Has(tip), pushes && (s.ws.Default || keepsRemote):
		return branch
	}
	return replica.BranchFor(s.ws)
}

func (s *setup) checkHistory(ctx context.Context, session remote.Session) error {
	refs := session.Refs()
	s.branch = cmp.Or(s.branch, s.pushedBranch(refs))
	theirs := refs[gitops.BranchRef(s.branch)]
	isBeingRebuilt := store.IsInitialised(s.ws) && replica.URLOf(s.git) == s.address.URL
	switch {
	case theirs.IsZero() && s.isOwnRemote(refs):
		return nil
	case s.head.Old.IsZero() && isBeingRebuilt:
		return nil
	case s.head.Old.IsZero():
		return s.rejoin(ctx, session)
	case theirs.IsZero():
		return replica.Foreign(s.address.URL)
	}
	if !s.repo.Has(theirs) {
		if err := session.Fetch(ctx, s.repo, []gitops.Hash{theirs}, []gitops.Hash{s.head.Old}); err != nil {
			return err
		}
	}
	base, err := s.repo.MergeBase(s.head.Old, theirs)
	switch {
	case err != nil:
		return nil //nolint:nilerr // the backup deals with damage
	case base.IsZero():
		return replica.Foreign(s.address.URL)
	case s.adopted: // so that what it has pushed is not taken for outgoing
		s.onRemote = theirs
	}
	return nil
}

// isOwnRemote reports whether a remote is empty, shares a branch with this repository, or is that of another agent here.
func (s *setup) isOwnRemote(refs gitops.Refs) bool {
	isEmpty := true
	for ref, hash := range refs {
		if strings.HasPrefix(ref, gitops.BranchPrefix) {
			isEmpty = false
			if s.repo != nil && s.repo.Has(hash) {
				return true
			}
		}
	}
	return isEmpty || slices.ContainsFunc(s.machine.Config.Workspaces(), func(w workspace.Workspace) bool {
		return store.IsInitialised(w) && replica.URLOf(store.OwnConfig(w)) == s.address.URL
	})
}
