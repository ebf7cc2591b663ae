package replica

import (
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/gitops/remote"
	"openclaw-ws/openclaw/workspace/store"
)

// Fetch brings the workspace's branches and tags here.
func (r *Replica) Fetch(ctx context.Context) error { return r.fetchInto(ctx, r.store.Repo) }

func (r *Replica) fetchInto(ctx context.Context, into *gitops.Repo) error {
	connection, err := r.connect(ctx)
	if err != nil {
		return err
	}
	return connection.With(ctx, remote.ForFetch, func(s remote.Session) error { return FetchBranch(ctx, s, into, r.store.Branch()) })
}

// FetchAfresh fetches the backup into a new repository in dir, as a migrate would get it.
func (r *Replica) FetchAfresh(ctx context.Context, dir string) (*gitops.Repo, error) {
	if err := os.RemoveAll(dir); err != nil {
		return nil, err
	}
	fresh, err := gitops.Init(dir, store.DefaultBranch, true)
	if err != nil {
		return nil, err
	}
	fresh.Progress = r.machine.Progress
	if err := r.fetchInto(ctx, fresh); err != nil {
		fresh.Close()
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	return fresh, nil
}

// FetchBranch brings one workspace's branches and tags into a repository.
func FetchBranch(ctx context.Context, s remote.Session, into *gitops.Repo, shared string) error {
	var wants []gitops.Hash
	tags := gitops.Refs{}
	for ref, hash := range s.Refs() {
		tag, isTag := localTag(ref, shared)
		if isTag {
			tags[tag] = hash
		}
		isWanted := isTag || belongsTo(strings.TrimPrefix(ref, gitops.BranchPrefix), shared)
		if isWanted && !slices.Contains(wants, hash) && !into.Has(hash) {
			wants = append(wants, hash)
		}
	}
	if len(wants) > 0 {
		known, err := into.Refs(TrackingPrefix)
		if err != nil {
			return err
		}
		if err := s.Fetch(ctx, into, wants, slices.Collect(maps.Values(known))); err != nil {
			return err
		}
	}
	for tag, hash := range tags {
		_ = into.UpdateRef(gitops.Update{Ref: tag, New: hash}) // one of ours stays, and a name that this disk cannot hold is done without
	}
	return Track(into, s.Refs(), shared)
}
