package snapshot

import (
	"maps"
	"path"
	"slices"
	"strings"

	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/internal/text"
	"openclaw-ws/openclaw/workspace"
)

// applyLostRules takes out of a listing what was kept out by an ignore file that has since vanished or been
// written over. It returns the ignore files that stay as they were saved, so that their rules travel on.
func applyLostRules(s *Snapshot, source Source, listed listing) (kept []string) {
	w := source.Workspace
	present, saved := presentRules(w, listed), changedRules(source, listed)
	s.Rules = remember(source, present, saved)
	if _, wasSaved := saved[workspace.IgnoreFile]; wasSaved && !disk.Exists(w.File(workspace.IgnoreFile)) {
		kept = append(kept, workspace.IgnoreFile)
		s.Notes.Warn(workspace.IgnoreFile+" is gone, so its last saved rules still apply",
			"bring it back with "+w.Command("restore", workspace.IgnoreFile)+"; to have no rules of your own, leave it empty")
	}
	for _, file := range slices.Sorted(maps.Keys(s.Rules.Lost)) {
		keptOut := leaveOut(s, listed, workspace.NewLostRules(file, s.Rules.Lost[file]))
		if len(keptOut) == 0 || slices.Contains(kept, file) {
			continue
		}
		remedy := "put the rules back"
		if len(workspace.RulesLost(saved[file], present[file])) > 0 {
			kept = append(kept, file)
			remedy = "bring it back with " + w.Command("restore", file)
		}
		s.Notes.Warn(file+" has lost the rules that keep out "+keptOut[0]+", so they still apply",
			remedy+", or decide with "+w.Command("include", keptOut[0])+" or "+w.Command("exclude", keptOut[0]))
	}
	return kept
}

// remember brings a machine's memory up to date. Lost rules are forgotten once they are back, or their folder is gone.
func remember(source Source, present, saved map[string]string) workspace.RuleMemory {
	lost := map[string][]string{}
	maps.Copy(lost, source.Rules.Lost)
	for _, earlier := range []map[string]string{source.Rules.Seen, saved} {
		for file, content := range earlier {
			if content == present[file] {
				continue
			}
			for _, rule := range workspace.RulesLost(content, present[file]) {
				if !slices.Contains(lost[file], rule) {
					lost[file] = append(slices.Clip(lost[file]), rule)
				}
			}
		}
	}
	maps.DeleteFunc(lost, func(file string, rules []string) bool {
		return workspace.HasRules(present[file], rules) || !disk.Exists(source.Workspace.File(path.Dir(file)))
	})
	seen := maps.Clone(present)
	maps.DeleteFunc(seen, func(_, content string) bool { return len(workspace.OwnRules(content)) == 0 })
	return workspace.RuleMemory{Seen: seen, Lost: lost}
}

func isIgnoreFile(name string) bool {
	return name == workspace.IgnoreFile || strings.HasSuffix(name, "/"+workspace.IgnoreFile)
}

// presentRules reads the ignore files, also those that are themselves left out.
func presentRules(w workspace.Workspace, listed listing) map[string]string {
	present := map[string]string{}
	read := func(name string) {
		if isIgnoreFile(name) {
			data, _ := disk.ReadOptional(w.File(name)) // the walk has reported one that cannot be read
			present[name] = text.Decode(data)
		}
	}
	for i := range listed.Files {
		read(listed.Files[i].Path)
	}
	for _, omission := range listed.Ignored {
		read(omission.Path)
	}
	return present
}

// changedRules returns the saved content of each ignore file that may have changed.
func changedRules(source Source, listed listing) map[string]string {
	saved := map[string]string{}
	for _, file := range listed.base.Files {
		if !isIgnoreFile(file.Path) || !file.IsFile() || file.Unwritten {
			continue
		}
		if stat, err := disk.Lstat(source.Workspace.File(file.Path)); err == nil && stat.Same(file.Stat) {
			continue
		}
		if data, err := source.Repo.Blob(file.Hash); err == nil { // damage shows in the commit
			saved[file.Path] = text.Decode(data)
		}
	}
	return saved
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
