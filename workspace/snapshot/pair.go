package snapshot

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/gitops/worktree"
	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/internal/names"
	"openclaw-ws/openclaw/secrets"
	"openclaw-ws/openclaw/workspace"
	"openclaw-ws/openclaw/workspace/report"
)

// doubt is a live file that may differ from its saved version.
type doubt struct {
	slot   int // in the snapshot's Files
	live   workspace.File
	cached disk.Stat
}

type pairing struct {
	doubtful []doubt
	vacated  map[gitops.Hash]bool // content that is stored already, under a path that is gone
}

// pair lines the listing up with the last backup. Every file starts in s.Files with its saved version.
// The paths in kept stay at that version whatever is there now.
func pair(s *Snapshot, source Source, options Options, listed listing, kept []string) pairing {
	p := pairing{vacated: map[gitops.Hash]bool{}}
	absences := absences{source: source, listed: listed, kept: kept, tree: worktree.At(source.Workspace.Path, source.Git)}
	missing := func(old gitops.File) {
		if old, stays := absences.judge(old); stays {
			s.Files = append(s.Files, old)
		} else if !options.Whole {
			p.vacated[old.Hash] = true
		}
	}
	s.Files = make(gitops.Files, 0, len(listed.Files))
	saved := s.Base.Files
	for _, live := range listed.Files {
		for ; len(saved) > 0 && saved[0].Path < live.Path; saved = saved[1:] {
			missing(saved[0])
		}
		file := gitops.File{Path: live.Path}
		if len(saved) > 0 && saved[0].Path == live.Path {
			file, saved = saved[0], saved[1:]
		}
		switch {
		case file.Exists() && !options.Whole && slices.Contains(kept, file.Path):
			file.Stat = disk.Stat{}
		case s.mayDiffer(source, options, file, live):
			p.doubtful = append(p.doubtful, doubt{slot: len(s.Files), live: live, cached: file.Stat})
			file.Stat, file.Unwritten = disk.Stat{}, false
		}
		s.Files = append(s.Files, file)
	}
	for _, old := range saved {
		missing(old)
	}
	return p
}

// mayDiffer reports whether a file has to be read. The index can vouch for a file that plain git stored through a filter, in another form.
func (s *Snapshot) mayDiffer(source Source, options Options, saved gitops.File, live workspace.File) bool {
	if options.Whole || !saved.Exists() || !saved.Stat.Same(live.Stat) {
		return true
	}
	switch live.Filter() {
	case workspace.OtherFilter:
		s.Filtered = append(s.Filtered, live.Path)
		return false
	case workspace.LFS:
		return options.Reread || IsPointer(source.Repo, saved.Version)
	}
	return options.Reread
}

const (
	pointerStart   = "version https://git-lfs.github.com/spec/"
	largestPointer = 1024
)

// IsPointer reports whether a stored version is the pointer that Git LFS leaves in place of a file.
func IsPointer(repo *gitops.Repo, version gitops.Version) bool {
	data, _ := repo.SmallBlob(version.Hash, largestPointer) // a larger or damaged one is none
	return bytes.HasPrefix(data, []byte(pointerStart))
}

// absences tells a deletion from the other reasons why a saved file is not in a listing.
type absences struct {
	source Source
	listed listing
	kept   []string
	tree   *worktree.Tree
}

func (a absences) judge(old gitops.File) (_ gitops.File, stays bool) {
	isUnread := slices.ContainsFunc(a.listed.Unread, func(o workspace.Omission) bool { return workspace.Within(old.Path, o.Path) })
	switch {
	case old.Mode == gitops.Submodule:
		return old, false // one that stays is added again
	case old.Unwritten, isUnread, slices.Contains(a.kept, old.Path), a.source.Behind.Find(old.Path).Exists():
		return old, true
	case old.Path == workspace.PolicyFile, old.Path == workspace.ChoicesFile:
		return old, true // they still apply
	}
	old.Unwritten = a.cannotBeHere(old)
	return old, old.Unwritten
}

// cannotBeHere reports whether this disk has no way to hold a file. The index says so too, but it is only a cache.
func (a absences) cannotBeHere(old gitops.File) bool {
	if old.Mode == gitops.Symlink && !a.source.Git.Bool("core.symlinks", true) {
		return true
	}
	if a.tree.Forbids(old.Path) {
		return true
	}
	// A twin that is saved too has taken the place. One that is not is the file's new name.
	saved := a.listed.base.Files
	return a.tree.Twin(old.Path, func(twin string) bool { return saved.Holds(twin, false) || saved.Holds(twin, true) }) != ""
}

// KeepMoved keeps a held file's last saved version at its old path, if the file has been moved since.
// It knows the file by its name and its start, or by a long start alone.
func (s *Snapshot) KeepMoved(source Source) *Snapshot {
	const knownBy = 80
	var arrived []string
	for _, held := range s.Held {
		if !s.Files.Find(held.Name).Exists() && !secrets.IsCredentialFile(held.Name) {
			arrived = append(arrived, held.Name)
		}
	}
	if len(arrived) == 0 {
		return s
	}
	tree, starts := worktree.At(source.Workspace.Path, source.Git), map[string]string{}
	for _, name := range arrived {
		live, _ := TextOf(tree.Read(name)) // what cannot be compared counts as new
		starts[name] = live.Content[:min(len(live.Content), knownBy)]
	}
	var kept []gitops.Change
	var holds []Hold
	for _, change := range s.Changes {
		if change.New.Exists() {
			continue
		}
		old, _ := StoredText(source.Repo, change.Old) // what cannot be compared counts as deleted
		start := old.Content[:min(len(old.Content), knownBy)]
		isSuccessor := func(name string) bool {
			isNamedAlike := names.Fold(path.Base(name)) == names.Fold(path.Base(change.Path))
			return strings.HasPrefix(starts[name], start) && (isNamedAlike || len(start) == knownBy)
		}
		if start != "" && slices.ContainsFunc(arrived, isSuccessor) {
			kept = append(kept, gitops.Change{Path: change.Path, New: change.Old})
			holds = append(holds, NewHold(change.Path, "it was moved, and cannot be saved at its new path yet", "deal with what holds it there"))
		}
	}
	next := *s
	next.Held = slices.Concat(s.Held, holds)
	return next.With(kept)
}

// twinNotes points out new names that macOS and Windows could not keep apart.
func twinNotes(s *Snapshot) (notes report.Notes) {
	if !slices.ContainsFunc(s.Changes, func(c gitops.Change) bool { return !c.Old.Exists() }) {
		return notes
	}
	seen := make(map[string]string, len(s.Files))
	// see reports whether a name is met for the first time.
	see := func(name string, isDir bool) bool {
		folded := names.Fold(name)
		twin := seen[folded]
		if twin == name {
			return false
		}
		isOld := func(name string) bool { return s.Base.Files.Holds(name, isDir) }
		if twin != "" && (!isOld(twin) || !isOld(name)) {
			notes.Notice(twin+" and "+name+" differ only in letter case or Unicode form; both are saved, but macOS and Windows can hold only one", "rename one of them")
		}
		seen[folded] = name
		return true
	}
	lastDir := ""
	for _, file := range s.Files {
		see(file.Path, false)
		dir, _, _ := strings.CutLast("/"+file.Path, "/")
		if dir == lastDir {
			continue
		}
		lastDir = dir
		for dir := path.Dir(file.Path); dir != "." && see(dir, true); {
			dir = path.Dir(dir)
		}
	}
	return notes
}
