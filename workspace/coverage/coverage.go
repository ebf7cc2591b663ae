// Package coverage names what a migrate would not bring back, apart from the files that are held.
package coverage

import (
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/internal/text"
	"openclaw-ws/openclaw/secrets"
	"openclaw-ws/openclaw/workspace"
	"openclaw-ws/openclaw/workspace/report"
	"openclaw-ws/openclaw/workspace/snapshot"
	"openclaw-ws/openclaw/workspace/store"
	"openclaw-ws/openclaw/workspace/vault"
)

// Unsaved lists what a workspace has and its commit shows no trace of. A commit records these, so that a migrate can name them.
func Unsaved(w workspace.Workspace, s *snapshot.Snapshot, moved []store.Moved) []report.Gap {
	gaps := ignoredCore(w, s.LeftOut)
	for _, name := range vault.Credentials(s, w) {
		gaps = append(gaps, report.Gap{What: name, Reason: "a credential file", Remedy: "back it up encrypted with " + w.Command("vault enable")})
	}
	for _, name := range s.Filtered {
		gaps = append(gaps, report.Gap{
			What: name, Reason: "git stored it through a filter such as git-crypt, and only that filter can open it",
			Remedy: "keep the filter's key safe", Core: w.IsCore(name, false),
		})
	}
	for _, dir := range s.Repositories {
		gaps = append(gaps, report.Gap{What: dir + ".git", Reason: "a nested repository's own history; its files are saved", Remedy: "push it to a remote of its own"})
	}
	for _, value := range moved {
		if data, _ := disk.ReadOptional(w.File(value.Path)); strings.Contains(text.Decode(data), "${"+value.Name+"}") {
			gaps = append(gaps, report.Gap{
				What: "${" + value.Name + "} in " + value.Path, Reason: "its value was moved to a keyring, which is in no backup",
				Remedy: "keep a copy of what `openclaw ws secrets get " + value.Name + "` prints",
			})
		}
	}
	for i := range gaps {
		gaps[i].What, gaps[i].Remedy = secrets.Mask("", gaps[i].What), secrets.Mask("", gaps[i].Remedy)
	}
	return gaps
}

// ignoredCore lists the parts of the agent that a rule leaves out. The notes that one rule drops from one folder stand once.
func ignoredCore(w workspace.Workspace, leftOut []workspace.Omission) []report.Gap {
	type group struct {
		folder, rule string
	}
	var gaps []report.Gap
	first := map[group]int{}
	for _, omission := range leftOut {
		if omission.Cause == workspace.ByKind || !holdsCore(w, omission) {
			continue
		}
		name := strings.TrimSuffix(omission.Path, "/")
		key := group{path.Dir(name), omission.Reason}
		if i, seen := first[key]; seen && key.folder != "." {
			gaps[i] = ignoredGap(w, key.folder, omission)
			gaps[i].Reason = strings.Replace(gaps[i].Reason, " it out", " out files in it", 1)
			continue
		}
		first[key] = len(gaps)
		gaps = append(gaps, ignoredGap(w, name, omission))
	}
	return gaps
}

func ignoredGap(w workspace.Workspace, name string, omission workspace.Omission) report.Gap {
	include := "back it up with " + w.Command("include", name)
	isSpelledOut := strings.Contains(name, "/") && omission.Reason == workspace.Pattern(name) // nobody writes such a rule by accident
	if omission.Cause == workspace.ByChoice || isSpelledOut {
		return report.Gap{What: name, Reason: "you chose to leave it out", Remedy: include}
	}
	return report.Gap{
		What: name, Reason: "the ignore rule " + omission.Reason + " leaves it out", Core: true,
		Remedy: include + "; if you mean to leave it out, say so with " + w.Command("exclude", name),
	}
}

// holdsCore reports whether what is left out is part of the agent's core, or is a folder that has some.
func holdsCore(w workspace.Workspace, omission workspace.Omission) bool {
	name, isDir := strings.CutSuffix(omission.Path, "/")
	if !isDir {
		return w.IsCore(name, false) || slices.Contains(w.MemoryRoots(), name)
	}
	isCache := omission.Cause == workspace.ByDefault && omission.Reason != "sessions/"
	if isCache || !w.IsCore(name, true) {
		return false
	}
	found := false
	_ = filepath.WalkDir(w.File(name), func(file string, entry fs.DirEntry, err error) error { // what cannot be read is not found
		if err == nil && !entry.IsDir() && w.IsCore(name+filepath.ToSlash(file[len(w.File(name)):]), false) {
			found = true
			return fs.SkipAll
		}
		return nil
	})
	return found
}
