package backup

import (
	"cmp"
	"strings"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/internal/fault"
)

// pendingPrefix marks the tags that the remote has yet to confirm.
const pendingPrefix = "refs/openclaw/pending-tags/"

// tagPrefix is where a branch's tags go on the remote, so that agents can use the same names.
func tagPrefix(shared string) string {
	if strings.HasPrefix(shared, agentPrefix) {
		return gitops.TagPrefix + shared + "/"
	}
	return gitops.TagPrefix
}

// localTag returns the local ref for a remote one, if that is a tag of this branch.
func localTag(ref, shared string) (string, bool) {
	name, ok := strings.CutPrefix(ref, tagPrefix(shared))
	return gitops.TagPrefix + name, ok && !strings.HasPrefix(name, agentPrefix) && gitops.ValidRef(ref)
}

// CheckTagName fails unless git accepts name for a tag.
func CheckTagName(name string) error {
	if !gitops.ValidRef(gitops.TagPrefix+name) || strings.HasPrefix(name, agentPrefix) {
		return fault.Errorf("that is not a usable tag name").Fix("use letters, digits, - and ., as in before-upgrade")
	}
	return nil
}

func (j *job) checkTag(name string) error {
	if name == "" {
		return nil
	}
	if len(j.scan.Text("", name)) > 0 {
		return fault.Errorf("the tag name looks like a secret").Fix("choose another name")
	}
	existing, err := j.repo.Ref(gitops.TagPrefix + name)
	if !existing.IsZero() {
		return fault.Errorf("the tag %s already exists", name).Fix("choose another name")
	}
	return err
}

func (j *job) addTag(name string, tip gitops.Hash) error {
	if name == "" {
		return nil
	}
	if err := j.repo.NoteRef(pendingPrefix+name, tip); err != nil {
		return err
	}
	return j.repo.UpdateRef(gitops.Update{Ref: gitops.TagPrefix + name, New: tip})
}

// pendingTags returns, by name, the unpushed tags that tip contains. Others may name commits that must stay here.
func (j *job) pendingTags(tip gitops.Hash) (gitops.Refs, error) {
	marked, err := j.repo.Refs(pendingPrefix)
	tags := gitops.Refs{}
	for ref, hash := range marked {
		contained, containsErr := j.repo.Contains(hash, tip)
		if err = cmp.Or(err, containsErr); contained {
			tags[strings.TrimPrefix(ref, pendingPrefix)] = hash
		}
	}
	return tags, err
}

func (j *job) tagUpdates(refs, tags gitops.Refs) []gitops.Update {
	var updates []gitops.Update
	for name, hash := range tags {
		ref := tagPrefix(j.Branch) + name
		if refs[ref].IsZero() {
			updates = append(updates, gitops.Update{Ref: ref, New: hash})
		} else if refs[ref] != hash {
			j.warn("the remote already has another tag "+name+", so yours stays on this machine", "tag again under another name")
		}
	}
	return updates
}

func (j *job) clearTags(tags gitops.Refs) (err error) {
	for name := range tags {
		err = cmp.Or(err, j.repo.NoteRef(pendingPrefix+name, gitops.Hash{}))
	}
	return err
}
