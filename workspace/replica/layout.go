package replica

import (
	"cmp"
	"strings"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/workspace"
	"openclaw-ws/openclaw/workspace/store"
)

// How one remote holds every agent and machine, and how a repository remembers it.
const (
	AgentPrefix    = "agents/"
	MachinePrefix  = "machines/"
	TrackingPrefix = "refs/remotes/origin/"

	originKey  = "remote.origin.url"
	pushURLKey = "remote.origin.pushurl"
	publicKey  = "openclaw.allowpublic" // the one URL that may be public
)

// URLOf returns the remote that a repository's settings name, or "".
func URLOf(git gitops.Config) string { return cmp.Or(git.Get(pushURLKey), git.Get(originKey)) }

// MayBePublic reports whether the user has accepted that anyone can read a remote.
func MayBePublic(git gitops.Config, url string) bool { return git.Get(publicKey) == url }

// BranchFor returns the remote branch of a workspace that has never been pushed.
func BranchFor(w workspace.Workspace) string {
	if w.Default || w.Unlisted {
		return store.DefaultBranch
	}
	return AgentPrefix + w.Agent
}

// isMachineBranch reports whether branch is some machine's own for the shared branch.
func isMachineBranch(branch, shared string) bool {
	rest, ok := strings.CutPrefix(branch, MachinePrefix)
	_, own, _ := strings.Cut(rest, "/")
	return ok && own == shared
}

// belongsTo reports whether a remote branch is of the workspace that is backed up on shared.
func belongsTo(branch, shared string) bool {
	return branch == shared || isMachineBranch(branch, shared)
}

// Origin is where a repository is to be backed up.
type Origin struct {
	URL         string
	AllowPublic bool
	Moved       bool // what is known of the remote before no longer holds
}

// PointAt gives a repository its origin, together with any further settings.
func PointAt(repo *gitops.Repo, origin Origin, more ...gitops.Pair) error {
	if origin.Moved {
		if err := Track(repo, nil, ""); err != nil {
			return err
		}
	}
	if origin.AllowPublic {
		more = append(more, gitops.Pair{Key: publicKey, Value: origin.URL})
	}
	return repo.Configure(append(more, gitops.Pair{Key: originKey, Value: origin.URL}, gitops.Pair{Key: pushURLKey},
		gitops.Pair{Key: "remote.origin.fetch", Value: "+" + gitops.BranchPrefix + "*:" + TrackingPrefix + "*"})...)
}

// Track brings the remote-tracking refs in line with what the remote has, as far as its commits are here.
func Track(repo *gitops.Repo, refs gitops.Refs, shared string) error {
	known, err := repo.Refs(TrackingPrefix)
	if err != nil {
		return err
	}
	changed := gitops.Refs{}
	for ref := range known {
		if refs[gitops.BranchRef(strings.TrimPrefix(ref, TrackingPrefix))].IsZero() {
			changed[ref] = gitops.Hash{}
		}
	}
	for ref, hash := range refs {
		branch, isBranch := strings.CutPrefix(ref, gitops.BranchPrefix)
		isOurs := isBranch && belongsTo(branch, shared) && gitops.ValidRef(ref)
		if isOurs && known[TrackingPrefix+branch] != hash && repo.Has(hash) {
			changed[TrackingPrefix+branch] = hash
		}
	}
	for ref, hash := range changed {
		if err := repo.NoteRef(ref, hash); err != nil {
			return err
		}
	}
	return nil
}
