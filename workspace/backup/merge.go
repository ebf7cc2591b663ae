package backup

import (
	"bytes"
	"cmp"
	"errors"
	"path"
	"slices"
	"strings"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/internal/text"
	"openclaw-ws/openclaw/secrets"
	"openclaw-ws/openclaw/workspace"
	"openclaw-ws/openclaw/workspace/config"
)

// merger merges another machine's commit into ours, three ways.
type merger struct {
	*job
	batch   *gitops.Batch
	machine string           // theirs
	both    *secrets.Scanner // allows what either side does
}

func (m *merger) mergeTrees(ours gitops.Files, ancestor, theirs gitops.Hash) (gitops.Files, error) {
	commit, err := m.repo.Commit(theirs)
	if err != nil {
		return nil, err
	}
	m.machine = config.NormalizeID(cmp.Or(trailer(commit, machineTrailer), "remote"))
	from, err := m.repo.TreeOf(ancestor)
	if err != nil {
		return nil, err
	}
	incoming, err := m.repo.Diff(from, commit.Tree)
	if err != nil {
		return nil, err
	}
	policy, _ := workspace.ParsePolicy(m.textAt(commit.Tree, workspace.PolicyFile), "") // one that is not understood allows less
	policy.Allowed = append(policy.Allowed, m.policy.Allowed...)
	m.both = m.scanner(policy)
	ourRules, theirRules := m.liveText(workspace.IgnoreFile), m.textAt(commit.Tree, workspace.IgnoreFile)
	var changes []gitops.Change
	for _, change := range incoming {
		mine := ours.Find(change.Path).Version
		switch {
		case !mine.Exists() && change.Old.Exists() && workspace.Excludes(ourRules, change.Path): // `ws exclude` beats an edit
		case !change.New.Exists() && workspace.Excludes(theirRules, change.Path):
			changes = append(changes, change)
		case mine == change.New || mine != change.Old && !change.New.Exists(): // an edit beats a delete
		case mine == change.Old || !mine.Exists():
			changes = append(changes, change)
		default:
			merged, err := m.mergeFile(change, mine)
			if err != nil {
				return nil, err
			}
			changes = append(changes, merged)
		}
	}
	files := ours.Apply(changes)
	changes = nil
	for i, file := range files {
		if files.Clashes(i) { // one side made a file, the other a folder
			changes = append(changes, gitops.Change{Path: file.Path}, m.conflict(file.Path, file.Version))
		}
	}
	files = files.Apply(changes)
	return files, files.CheckSafe()
}

// textAt returns a small file in a tree, or "". Damage shows when the file is merged.
func (m *merger) textAt(tree gitops.Hash, name string) string {
	version, _ := m.repo.Lookup(tree, name)
	content, _, _ := m.storedText(version)
	return content
}

// mergeFile returns the change that merges theirs into mine, or else adds theirs as a conflict copy.
func (m *merger) mergeFile(theirs gitops.Change, mine gitops.Version) (gitops.Change, error) {
	if !mine.IsFile() || !theirs.New.IsFile() || theirs.Old.Exists() && !theirs.Old.IsFile() {
		return m.conflict(theirs.Path, theirs.New), nil
	}
	merged := gitops.Change{Path: theirs.Path, New: mine}
	if mine.Mode == theirs.Old.Mode {
		merged.New.Mode = theirs.New.Mode
	}
	if theirs.New.Hash == theirs.Old.Hash || theirs.New.Hash == mine.Hash {
		return merged, nil
	} else if mine.Hash == theirs.Old.Hash {
		merged.New.Hash = theirs.New.Hash
		return merged, nil
	}
	own, err := m.repo.Blob(mine.Hash)
	var data []byte
	if err == nil {
		data, err = m.mergeText(theirs.Path, theirs.Old.Hash, own, theirs.New.Hash)
	}
	// Two clean halves can make a secret.
	if findings, _ := m.both.File(theirs.Path, disk.Bytes(data)); len(findings) > 0 { // memory cannot fail
		err = errConflict
	}
	if errors.Is(err, errConflict) || errors.Is(err, gitops.ErrTooLarge) {
		return m.conflict(theirs.Path, theirs.New), nil
	} else if err == nil {
		merged.New.Hash, err = m.batch.AddBlob(data)
	}
	return merged, err
}

var errConflict = errors.New("the two edits conflict")

// mergeText merges ours, which need not be stored, with two versions that are.
func (j *job) mergeText(name string, base gitops.Hash, ours []byte, theirs gitops.Hash) ([]byte, error) {
	old, oldErr := j.repo.Blob(base)
	other, otherErr := j.repo.Blob(theirs)
	if err := cmp.Or(oldErr, otherErr); err != nil {
		return nil, err
	}
	var sides [3]string
	for i, data := range [][]byte{old, ours, other} {
		if sides[i] = text.Decode(data); strings.Contains(sides[i], "\x00") || !bytes.Equal(text.EncodeLike(data, sides[i]), data) {
			return nil, errConflict
		}
	}
	isNotes := slices.Contains([]string{".md", ".markdown", ".txt", ".jsonl", workspace.IgnoreFile, workspace.PolicyFile}, strings.ToLower(path.Ext(name)))
	if isNotes { // an editor on another system may have changed every line ending
		newline := text.Newline(sides[1])
		for _, i := range []int{0, 2} {
			if text.Newline(sides[i]) != newline {
				sides[i] = strings.ReplaceAll(sides[i], text.Newline(sides[i]), newline)
			}
		}
	}
	merged, clean := gitops.MergeText(sides[0], sides[1], sides[2], isNotes)
	if !clean || workspace.IsVaultPath(name) {
		return nil, errConflict
	}
	return text.EncodeLike(ours, merged), nil
}

// conflict returns the change that keeps a version beside name. The copy's name depends only on
// its content and origin, so that a repeated merge makes no second one.
func (m *merger) conflict(name string, version gitops.Version) gitops.Change {
	extension := path.Ext(name)
	copied := strings.TrimSuffix(name, extension) + ".conflict-" + m.machine + "-" + version.Hash.String()[:7] + extension
	m.warn(name+" was changed on two machines in ways that conflict; the other version is in "+copied, "merge the two by hand, then delete the copy")
	return gitops.Change{Path: copied, New: version}
}
