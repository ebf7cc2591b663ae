package replica

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/gitops/remote"
	"openclaw-ws/openclaw/internal/fault"
	"openclaw-ws/openclaw/secrets"
)

// pendingPrefix marks the tags that the remote has yet to confirm.
const pendingPrefix = "refs/openclaw/pending-tags/"

// tagPrefix is where a branch's tags go on the remote, so that agents can use the same names.
func tagPrefix(shared string) string {
	if strings.HasPrefix(shared, AgentPrefix) {
		return gitops.TagPrefix + shared + "/"
	}
	return gitops.TagPrefix
}

// localTag returns the local ref for a remote one, if that is a tag of this branch.
func localTag(ref, shared string) (string, bool) {
	name, ok := strings.CutPrefix(ref, tagPrefix(shared))
	return gitops.TagPrefix + name, ok && !strings.HasPrefix(name, AgentPrefix) && gitops.ValidRef(ref)
}

// CheckTagName fails unless git accepts name for a tag.
func CheckTagName(name string) error {
	if !gitops.ValidRef(gitops.TagPrefix+name) || strings.HasPrefix(name, AgentPrefix) {
		return fault.Errorf("that is not a usable tag name").Fix("use letters, digits, - and ., as in before-upgrade")
	}
	return nil
}

// CheckTag fails unless a new tag can have that name.
func CheckTag(repo *gitops.Repo, scanner *secrets.Scanner, name string) error {
	if len(scanner.Text("", name)) > 0 {
		return fault.Errorf("the tag name looks like a secret").Fix("choose another name")
	}
	existing, err := repo.Ref(gitops.TagPrefix + name)
	if !existing.IsZero() {
		return fault.Errorf("the tag %s already exists", name).Fix("choose another name")
	}
	return err
}

// AddTag names a commit, here and with the next push.
func AddTag(repo *gitops.Repo, name string, tip gitops.Hash) error {
	if err := repo.NoteRef(pendingPrefix+name, tip); err != nil {
		return err
	}
	return repo.UpdateRef(gitops.Update{Ref: gitops.TagPrefix + name, New: tip})
}

// pushTags sends the unpushed tags that tip contains; others may name commits that must stay here.
// Each goes by itself, after the branch, so that one which the remote will not take stops nothing else.
func (r *Replica) pushTags(ctx context.Context, connection *remote.Remote, tip gitops.Hash) error {
	repo := r.store.Repo
	pending, err := repo.Refs(pendingPrefix)
	if err != nil {
		return err
	}
	for _, mark := range slices.Sorted(maps.Keys(pending)) {
		name, hash := strings.TrimPrefix(mark, pendingPrefix), pending[mark]
		isPushed, err := repo.Contains(hash, tip)
		if err != nil {
			return err
		}
		if !isPushed {
			continue
		}
		var refusal error
		err = connection.With(ctx, remote.ForPush, func(s remote.Session) error {
			refusal = sendTag(ctx, s, repo, gitops.Update{Ref: tagPrefix(r.store.Branch()) + name, New: hash})
			if s.Folder() != nil || errors.Is(refusal, errTagTaken) || errors.Is(refusal, remote.ErrRejected) {
				return nil
			}
			return refusal
		})
		if err != nil {
			return err
		}
		if refusal != nil {
			r.notes.Warn("the tag "+name+" stays on this machine: "+refusal.Error(), "tag again under another name")
		}
		if err := repo.NoteRef(mark, gitops.Hash{}); err != nil {
			return err
		}
	}
	return nil
}

var errTagTaken = errors.New("the remote already has another tag of that name")

func sendTag(ctx context.Context, s remote.Session, repo *gitops.Repo, update gitops.Update) error {
	switch s.Refs()[update.Ref] {
	case update.New:
		return nil
	case gitops.Hash{}:
	default:
		return errTagTaken
	}
	err := s.Push(ctx, repo, nil, []gitops.Update{update})
	if errors.Is(err, gitops.ErrRefMoved) { // its disk ignores case
		return errTagTaken
	}
	return err
}
