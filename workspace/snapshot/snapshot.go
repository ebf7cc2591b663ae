// Package snapshot compares the live files with a commit. Backups, status, diff, verify and archives
// all start from the snapshot that it gives, so they cannot disagree.
package snapshot

import (
	"slices"
	"strings"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/secrets"
	"openclaw-ws/openclaw/workspace"
	"openclaw-ws/openclaw/workspace/report"
)

// Snapshot gives every path in a workspace its state: saved, held, sealed or left out.
type Snapshot struct {
	Base    *gitops.Baseline
	Files   gitops.Files    // what the next commit holds
	Changes []gitops.Change // from Base to Files

	Held    []Hold
	Sealed  gitops.Files // the live versions of the files that the vault has
	LeftOut []workspace.Omission
	Choices workspace.Choices

	// What a commit cannot hold, or holds only in part.
	EmptyDirs    []string
	Repositories []string // nested ones, whose history stays here
	Pointers     []string // files that are only an LFS pointer
	Filtered     []string // files that git stored through a filter such as git-crypt

	// Rules is for the next snapshot's Source.
	Rules workspace.RuleMemory
	// IndexBehind is set if writing the index would spare the next run some reading.
	IndexBehind bool
	Notes       report.Notes
}

// Hold is a file that is not ignored, and whose present content is not in Files.
type Hold struct {
	report.Held
	Name string // Path, but with any secret in it unmasked
	// Secret is set if the file is held only to keep it from being read, so that the vault may take it.
	Secret bool
}

// NewHold holds a file, or a folder whose name ends in a slash.
func NewHold(name, reason, remedy string) Hold {
	return Hold{Path: secrets.Mask("", name), Reason: reason, Remedy: remedy, Name: name}
}

// Unreadable holds a file that could not be read.
func Unreadable(w workspace.Workspace, name, reason string) Hold {
	return NewHold(name, "unreadable: "+reason, "make it readable, or leave it out with "+w.Command("exclude", secrets.Mask("", name)))
}

// IsHeld reports whether a path is held, by itself or with a folder above it.
func (s *Snapshot) IsHeld(name string) bool {
	return slices.ContainsFunc(s.Held, func(h Hold) bool { return workspace.Within(name, h.Name) })
}

// IsLeftOut reports whether a path is left out, by itself or with a folder above it.
func (s *Snapshot) IsLeftOut(name string) bool {
	return slices.ContainsFunc(s.LeftOut, func(o workspace.Omission) bool { return workspace.Within(name, o.Path) })
}

// With returns the snapshot with each change's path at its New version.
func (s *Snapshot) With(changes []gitops.Change) *Snapshot {
	next := *s
	next.Files, next.Held = s.Files.Apply(changes), slices.Clone(s.Held)
	if len(changes) > 0 {
		next.settle()
	}
	return &next
}

// settle lists the changes, once Files is final. Where a kept version and a live path
// disagree on whether a name is a folder, the folder wins.
func (s *Snapshot) settle() {
	for i := 0; i < len(s.Files); i++ {
		if !s.Files.Clashes(i) {
			continue
		}
		if name := s.Files[i].Path; !s.Base.Files.Find(name).Exists() {
			s.Held = append(s.Held, NewHold(name, "the backup keeps a folder of that name", "rename the file, or let `openclaw ws sync` do so"))
		}
		s.Files = slices.Delete(s.Files, i, i+1)
		i--
	}
	s.Changes = s.Base.Files.Compare(s.Files)
	slices.SortStableFunc(s.Held, func(a, b Hold) int { return strings.Compare(a.Path, b.Path) })
}

// HeldFiles lists the held files as they are shown.
func (s *Snapshot) HeldFiles() []report.Held {
	held := make([]report.Held, len(s.Held))
	for i, hold := range s.Held {
		held[i] = hold.Held
	}
	return held
}

// LeftOutFiles lists what is left out as it is shown.
func (s *Snapshot) LeftOutFiles() []workspace.Omission {
	omissions := make([]workspace.Omission, len(s.LeftOut))
	for i, omission := range s.LeftOut {
		omissions[i] = omission
		omissions[i].Path = secrets.Mask("", omission.Path)
	}
	return omissions
}
