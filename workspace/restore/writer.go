// Package restore is the one writer of live files. Restore, sync, unlock, migrate and archives all go through it,
// and it makes what it replaces recoverable first.
package restore

import (
	"cmp"
	"context"
	"errors"
	"path"
	"path/filepath"
	"slices"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/gitops/worktree"
	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/workspace"
	"openclaw-ws/openclaw/workspace/machine"
	"openclaw-ws/openclaw/workspace/merge"
	"openclaw-ws/openclaw/workspace/report"
	"openclaw-ws/openclaw/workspace/store"
)

// Write replaces one live file, or removes it if Version is zero.
type Write struct {
	Seen    gitops.File // what is there now
	Version gitops.Version
	Content []byte // set if the version is in no git object
	Private bool   // only its owner may read it
	Unsaved bool   // no commit has what is there now
}

// Unstored returns the write of content that may hold a secret, and so is in no git object.
func Unstored(seen gitops.File, mode gitops.Mode, content []byte) Write {
	return Write{Seen: seen, Version: gitops.Version{Mode: mode, Hash: gitops.HashBlob(content)}, Content: append([]byte{}, content...)}
}

// Change is what the write does.
func (w Write) Change() gitops.Change {
	return gitops.Change{Path: w.Seen.Path, Old: w.Seen.Version, New: w.Version}
}

// order puts ignore rules first, because they decide what may be removed, and removals before what may take their place.
func (w Write) order() int {
	isRules := path.Base(w.Seen.Path) == workspace.IgnoreFile || w.Seen.Path == workspace.ChoicesFile
	switch {
	case isRules && w.Version.Exists():
		return 0
	case !w.Version.Exists():
		return 1
	}
	return 2
}

// Writer changes the files of one workspace, and keeps count of what it did.
type Writer struct {
	*worktree.Tree
	Written []report.Change
	Notes   report.Notes
	// Copies is where the replaced files that no backup has were put, or "".
	Copies string

	machine *machine.Machine
	store   *store.Store
}

// NewWriter returns the writer of a store's workspace.
func NewWriter(m *machine.Machine, s *store.Store) *Writer {
	return &Writer{Tree: worktree.At(s.Workspace.Path, s.Git), machine: m, store: s}
}

// Apply makes the writes, and returns the paths that cannot be written here. A saved file that is now ignored stays.
// final is the saved files as they are meant to be afterwards.
func (w *Writer) Apply(ctx context.Context, writes []Write, final gitops.Files) (unwritten []string, _ error) {
	space := w.store.Workspace
	rules := w.machine.WalkOptions(space, w.store.Git)
	slices.SortStableFunc(writes, func(a, b Write) int { return cmp.Compare(a.order(), b.order()) })
	for i, write := range writes {
		w.machine.Progress("Writing", i+1, len(writes))
		if err := ctx.Err(); err != nil {
			return unwritten, err
		}
		name := write.Seen.Path
		isPlainRemoval := !write.Version.Exists() && !write.Unsaved && !workspace.IsVaultPath(name)
		if isPlainRemoval && space.Ignores(name, rules) {
			continue
		}
		if err := w.respell(write, final); err != nil {
			return unwritten, err
		}
		err := w.Write(write)
		if errors.Is(err, worktree.ErrObstructed) {
			w.Notes.Warn(name+" stays in the backup only: "+err.Error(), "move away what is in its way, then run "+space.Command("restore", name))
			unwritten = append(unwritten, name)
		} else if err != nil {
			return unwritten, err
		}
	}
	return unwritten, nil
}

// respell follows a folder's change of letter case, on a disk where the files that are ignored kept it alive under its old name.
func (w *Writer) respell(write Write, final gitops.Files) error {
	name := write.Seen.Path
	for write.Version.Exists() {
		twin := w.Twin(path.Dir(name), func(twin string) bool { return !final.Holds(twin, true) && !final.Holds(twin, false) })
		if twin == "" {
			break
		}
		wanted := path.Dir(name)
		for path.Dir(wanted) != path.Dir(twin) {
			wanted = path.Dir(wanted)
		}
		if err := w.Move(twin, wanted); err != nil {
			return err
		}
	}
	return nil
}

// Write makes one write. It fails with gitops.ErrChanged if the file is no longer as seen.
func (w *Writer) Write(write Write) error {
	if write.Version == write.Seen.Version {
		return nil
	}
	if write.Unsaved && write.Seen.Exists() {
		if err := w.keepCopy(write.Seen.Path); err != nil {
			return err
		}
	}
	body := worktree.Stored(w.store.Repo, write.Version)
	if write.Content != nil {
		body.Fill = disk.Bytes(write.Content)
	}
	body.Private = write.Private
	var err error
	if write.Version.Exists() {
		err = w.Replace(write.Seen, body)
	} else {
		err = w.Remove(write.Seen)
	}
	if err == nil && !workspace.IsVaultPath(write.Seen.Path) {
		w.Written = append(w.Written, report.Describe(write.Change())...)
	}
	return err
}

func (w *Writer) keepCopy(name string) error {
	if w.Copies == "" {
		w.Copies = w.machine.PrivateFolder(w.store.Workspace)
		w.Notes.Notice("private copies of the replaced files that no backup has are in "+w.Copies, "")
	}
	copied := filepath.Join(w.Copies, name)
	return disk.Copy(w.store.Workspace.File(name), disk.Unused(copied, ""))
}

// MoveAside gives a file the name of a conflict copy, where another machine has a folder of its name.
func (w *Writer) MoveAside(name string) error {
	seen, err := w.Look(name)
	if err != nil {
		return err
	}
	conflict := merge.NewConflict(name, w.store.Machine(), seen.Hash)
	w.Warn(conflict)
	return w.Move(name, conflict.Copy)
}

// Warn tells the user of a conflict.
func (w *Writer) Warn(conflict merge.Conflict) {
	problem := conflict.Problem(w.store.Workspace)
	w.Notes.Warn(problem.Message, problem.Remedy)
}

// Report adds what was written to a job's result.
func (w *Writer) Report(result *report.Result) {
	result.Written = append(result.Written, w.Written...)
	result.Add(w.Notes)
}

// Populate writes stored files into a folder that has none of them, and says which this system cannot hold.
func Populate(ctx context.Context, tree *worktree.Tree, repo *gitops.Repo, files gitops.Files, tap worktree.Tap) (report.Notes, error) {
	var notes report.Notes
	if err := disk.MakeDirs(tree.Root, 0o700); err != nil {
		return notes, err
	}
	skipped, err := tree.Checkout(ctx, repo, files, tap)
	for _, file := range skipped {
		notes.Warn(file.Path+" could not be written here ("+file.Reason+"); it stays in the backup", "rename it on a machine that can hold it")
	}
	return notes, err
}
