package snapshot

import (
	"maps"
	"path"
	"slices"
	"strings"

	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/workspace"
)

// applyLostRules takes out of a listing what was kept out by an ignore file that has since vanished or been
// written over. It returns the ignore files that stay as they were saved, so that their rules are not forgotten.
func applyLostRules(s *Snapshot, source Source, listed listing) (kept []string) {
	w := source.Workspace
	s.Rules = unsavedRules(w, listed.Ignored)
	earlier := earlierRules(source, listed)
	for _, file := range slices.Sorted(maps.Keys(earlier)) {
		now, _ := disk.ReadOptional(w.File(file)) // the walk has reported one that cannot be read
		lost, isLost := workspace.RulesLost(file, []byte(earlier[file]), now)
		var keptOut []string
		if isLost {
			keptOut = leaveOut(s, listed, lost)
		}
		isSaved := listed.base.Files.Holds(file, false)
		remedy := "put the rules back"
		if isSaved {
			remedy = "bring it back with " + w.Command("restore", file)
		}
		switch {
		case file == workspace.IgnoreFile && !disk.Exists(w.File(file)):
			s.Notes.Warn(file+" is gone, so its last saved rules still apply", remedy+"; to have no rules of your own, leave it empty")
		case len(keptOut) > 0:
			s.Notes.Warn(file+" has lost the rules that keep out "+keptOut[0]+", so they still apply",
				remedy+", or decide with "+w.Command("include", keptOut[0])+" or "+w.Command("exclude", keptOut[0]))
		default:
			continue
		}
		if isSaved {
			kept = append(kept, file)
		} else {
			s.Rules[file] = earlier[file]
		}
	}
	return kept
}

// unsavedRules reads the ignore files that are themselves left out.
func unsavedRules(w workspace.Workspace, leftOut []workspace.Omission) map[string]string {
	rules := map[string]string{}
	for _, omission := range leftOut {
		if path.Base(omission.Path) == workspace.IgnoreFile {
			data, _ := disk.ReadOptional(w.File(omission.Path)) // the walk has reported one that cannot be read
			rules[omission.Path] = string(data)
		}
	}
	return rules
}

// earlierRules returns the earlier content of each ignore file that may have changed.
func earlierRules(source Source, listed listing) map[string]string {
	earlier := map[string]string{}
	maps.Copy(earlier, source.Rules)
	for _, file := range listed.base.Files {
		if !strings.HasSuffix(file.Path, workspace.IgnoreFile) || path.Base(file.Path) != workspace.IgnoreFile {
			continue
		}
		if stat, err := disk.Lstat(source.Workspace.File(file.Path)); err == nil && stat.Same(file.Stat) {
			continue
		}
		if data, err := source.Repo.Blob(file.Hash); err == nil && file.IsFile() && !file.Unwritten { // damage shows in the commit
			earlier[file.Path] = string(data)
		}
	}
	return earlier
}

// leaveOut moves the unsaved files that lost rules kept out from the listing to the snapshot. It returns
// them, or the outermost folder of theirs that the rules name.
func leaveOut(s *Snapshot, listed listing, lost workspace.LostRules) (keptOut []string) {
	listed.Files = slices.DeleteFunc(listed.Files, func(file workspace.File) bool {
		name, rule := lost.KeptOut(file)
		if name == "" || listed.base.Files.Holds(file.Path, false) {
			return false
		}
		if shown := strings.TrimSuffix(name, "/"); len(keptOut) == 0 || keptOut[len(keptOut)-1] != shown {
			keptOut = append(keptOut, shown)
			s.LeftOut = append(s.LeftOut, workspace.Omission{Path: name, Reason: rule, Cause: workspace.ByRule})
		}
		return true
	})
	return keptOut
}
