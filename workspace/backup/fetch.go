package backup

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/gitops/remote"
)

// isOurs reports whether a remote branch belongs to the workspace that is backed up on shared.
func isOurs(branch, shared string) bool {
	return branch == shared || isMachineBranch(branch, shared)
}

// noteRemote brings the remote-tracking refs in line with what the remote has, as far as its commits are here.
func (j *job) noteRemote(refs gitops.Refs) error { return track(j.repo, refs, j.Branch) }

func track(repo *gitops.Repo, refs gitops.Refs, shared string) error {
	known, err := repo.Refs(trackingPrefix)
	for ref := range known {
		if refs[gitops.BranchRef(strings.TrimPrefix(ref, trackingPrefix))].IsZero() {
			err = cmp.Or(err, repo.NoteRef(ref, gitops.Hash{}))
		}
	}
	for ref, hash := range refs {
		branch, isBranch := strings.CutPrefix(ref, gitops.BranchPrefix)
		if isBranch && isOurs(branch, shared) && gitops.ValidRef(ref) && known[trackingPrefix+branch] != hash && !hash.IsZero() && repo.Has(hash) {
			err = cmp.Or(err, repo.NoteRef(trackingPrefix+branch, hash))
		}
	}
	return err
}

// fetch brings the workspace's branches and tags into a repository, and returns the remote's refs.
func (j *job) fetch(ctx context.Context, r *remote.Remote, into *gitops.Repo) (refs gitops.Refs, err error) {
	err = r.With(ctx, remote.ForFetch, func(s remote.Session) error {
		refs = s.Refs()
		return fetchBranch(ctx, s, into, j.Branch)
	})
	return refs, err
}

func fetchBranch(ctx context.Context, s remote.Session, into *gitops.Repo, shared string) error {
	var wants, haves []gitops.Hash
	tags := gitops.Refs{}
	for ref, hash := range s.Refs() {
		tag, isTag := localTag(ref, shared)
		if isTag {
			tags[tag] = hash
		}
		if (isTag || isOurs(strings.TrimPrefix(ref, gitops.BranchPrefix), shared)) && !slices.Contains(wants, hash) && !into.Has(hash) {
			wants = append(wants, hash)
		}
	}
	if len(wants) > 0 {
		known, err := into.Refs(trackingPrefix)
		if err != nil {
			return err
		}
		haves = slices.Collect(maps.Values(known))
		if err := s.Fetch(ctx, into, wants, haves); err != nil {
			return err
		}
	}
	for tag, hash := range tags {
		if err := into.UpdateRef(gitops.Update{Ref: tag, New: hash}); err != nil && !errors.Is(err, gitops.ErrRefMoved) { // ours stays
			return err
		}
	}
	return track(into, s.Refs(), shared)
}
