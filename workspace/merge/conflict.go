package merge

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/internal/fault"
	"openclaw-ws/openclaw/internal/names"
	"openclaw-ws/openclaw/workspace"
)

// Conflict is a file whose other version is kept beside it. Both paths are plain ones.
type Conflict struct{ Path, Copy string }

// NewConflict names the copy of a version.
func NewConflict(name, machine string, version gitops.Hash) Conflict {
	return Conflict{Path: name, Copy: names.NewConflict(name, machine, version.String()).Path()}
}

// Problem tells the user of the conflict.
func (c Conflict) Problem(w workspace.Workspace) fault.Problem {
	return fault.Problem{
		Message: c.Path + " was changed on two machines in ways that conflict; the other version is in " + c.Copy,
		Remedy:  "merge the two by hand, then delete the copy; " + w.Command("sync --drop-copies") + " deletes them all, and history keeps them",
	}
}

// addCopies keeps each unmerged version beside its file. The copy of a sealed file is sealed too.
func addCopies(blobs Blobs, files, unmerged gitops.Files, machine string) Result {
	var result Result
	var changes []gitops.Change
	for _, file := range unmerged {
		name, isSealed := workspace.PlainPath(file.Path)
		conflict := NewConflict(name, machine, file.Hash)
		stored := conflict.Copy
		if isSealed {
			stored = workspace.SealedPath(stored)
		}
		changes = append(changes, superseded(blobs, files, file, machine)...)
		changes = append(changes, gitops.Change{Path: stored, New: file.Version})
		result.Conflicts = append(result.Conflicts, conflict)
	}
	result.Files = files.Apply(changes)
	return result
}

// superseded removes a machine's earlier copies of a state file, which programs on both machines rewrite all day.
// Only the newest is of any use, and each sync would add one.
func superseded(blobs Blobs, files gitops.Files, newest gitops.File, machine string) []gitops.Change {
	var removals []gitops.Change
	for _, file := range UntouchedCopies(files) {
		copied, _ := names.ParseConflict(file.Path)
		if copied.Of == newest.Path && copied.Machine == machine && isSameState(blobs, file, newest) {
			removals = append(removals, gitops.Change{Path: file.Path})
		}
	}
	return removals
}

// UntouchedCopies lists the conflict copies that nobody has edited.
func UntouchedCopies(files gitops.Files) gitops.Files {
	var copies gitops.Files
	for _, file := range files {
		name, _ := workspace.PlainPath(file.Path)
		if copied, ok := names.ParseConflict(name); ok && strings.HasPrefix(file.Hash.String(), copied.Hash) {
			copies = append(copies, file)
		}
	}
	return copies
}

// isSameState reports whether two versions are of a state file: by its name, or because only their numbers differ.
func isSameState(blobs Blobs, old, newest gitops.File) bool {
	base := strings.ToLower(path.Base(newest.Path))
	if !slices.Contains([]string{".json", ".yaml", ".yml", ".toml", ".state", ".lock", ".pid"}, path.Ext(base)) {
		return false
	}
	if slices.ContainsFunc([]string{"state", "status", "cache", "heartbeat", "last"}, func(word string) bool { return strings.Contains(base, word) }) {
		return true
	}
	before, beforeErr := blobs.Blob(old.Hash)
	after, afterErr := blobs.Blob(newest.Hash)
	return beforeErr == nil && afterErr == nil && bytes.Equal(withoutDigits(before), withoutDigits(after))
}

func withoutDigits(content []byte) []byte {
	return slices.DeleteFunc(slices.Clone(content), func(c byte) bool { return c >= '0' && c <= '9' })
}
