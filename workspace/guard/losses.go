package guard

import (
	"maps"
	"slices"
	"strings"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/workspace"
	"openclaw-ws/openclaw/workspace/snapshot"
)

// From this many files on, a folder's losses are one event.
const manyFiles = 3

// findLosses gives one flag for each event.
func findLosses(c Case, d *damage) ([]Loss, error) {
	var losses []Loss
	for _, root := range slices.Concat(c.Workspace.MemoryRoots(), workspace.SkillRoots) {
		if loss, found := folderLoss(c, d, root); found {
			losses = append(losses, loss)
		}
	}
	folders := slices.Clone(losses)
	candidates := slices.Concat(slices.Collect(maps.Keys(d.harms)), d.shrunk)
	slices.Sort(candidates)
	for _, name := range slices.Compact(candidates) {
		if slices.ContainsFunc(folders, func(folder Loss) bool { return workspace.Within(name, folder.Path) }) {
			continue
		}
		loss, found, err := fileLoss(c, d, name)
		if err != nil {
			return nil, err
		}
		if found {
			losses = append(losses, loss)
		}
	}
	return losses, nil
}

func fileLoss(c Case, d *damage, name string) (Loss, bool, error) {
	harm, isHarmed := d.harms[name]
	isDeleted := harm.gone && !harm.emptied

	switch {
	case name == workspace.HeartbeatFile:
		return Loss{}, false, nil // a checklist, which the agent clears and the runtime retires
	case isDeleted && strings.Contains(name, "/"):
		return Loss{}, false, nil // deleting one note or skill is tidying
	case workspace.IsSkill(name) && harm.gutted:
		return Loss{Path: name, Lost: harm.lost, Lines: harm.lines, Good: c.Before.Commit}, true, nil
	case harm.rewritten && strings.Contains(name, "/") && wasFlagged(c, name):
		return Loss{}, false, nil // a scratch note, which is written anew for each task
	case workspace.IsSkill(name):
		return Loss{Path: name, Files: 1, Good: c.Before.Commit}, workspace.IsSkillFile(name), nil
	}
	now, err := c.After.Read(c.After.Files.Find(name))
	if err != nil {
		return Loss{}, false, err
	}
	peak, isFlagged, err := peakOf(c, name, now)
	switch {
	case err != nil, isFlagged && !harm.gone:
		return Loss{}, false, err
	case isHarmed:
		return Loss{Path: name, Lost: harm.lost, Lines: harm.lines, Good: c.Before.Commit}, true, nil
	}
	harm = compare(name, peak.text, now)
	isSlowLoss := harm.gutted && 2*now.Size < peak.text.Size && !d.arrivals.hasLinesOf(peak.text)
	return Loss{Path: name, Lost: harm.lost, Lines: harm.lines, Good: peak.commit}, isSlowLoss, nil
}

// wasFlagged reports whether a recent backup pointed out a loss in a file.
func wasFlagged(c Case, name string) bool {
	for backup := range c.Earlier(name) {
		if backup.Flagged {
			return !backup.Restored
		}
	}
	return false
}

type version struct {
	commit gitops.Hash
	text   snapshot.Text
}

// peakOf returns a file's largest version since it was last flagged, and whether it has done nothing but shrink since then.
func peakOf(c Case, name string, now snapshot.Text) (peak version, isFlagged bool, err error) {
	onlyShrank, newer := true, now
	for backup := range c.Earlier(name) {
		text, err := backup.Read(backup.Files.Find(name))
		if err != nil {
			return peak, false, err
		}
		onlyShrank, newer = onlyShrank && text.Size >= newer.Size, text
		if text.Size > peak.text.Size {
			peak = version{backup.Commit, text}
		}
		if backup.Flagged {
			return peak, onlyShrank, nil
		}
	}
	return peak, false, nil
}

// folderLoss judges memory or the skills as a whole.
func folderLoss(c Case, d *damage, root string) (Loss, bool) {
	loss := Loss{Path: root, Good: c.Before.Commit}
	deleted := 0
	for _, name := range slices.Sorted(maps.Keys(d.harms)) {
		harm := d.harms[name]
		switch {
		case name == root, !workspace.Within(name, root), workspace.IsBootstrap(name):
			continue
		case !harm.gone:
			loss.Gutted = append(loss.Gutted, name)
		case !harm.emptied:
			deleted++
		}
		loss.Files++
		loss.Lost, loss.Lines = loss.Lost+harm.lost, loss.Lines+harm.lines
	}
	if loss.Files-deleted >= manyFiles {
		return loss, true
	}
	if deleted == 0 {
		return Loss{}, false
	}
	return shrinkage(c, root, loss, deleted)
}

// shrinkage flags a folder that has far fewer notes or skills than it lately had, whether they went at once or one by one.
// An agent that drops its oldest note each day, and adds one, has as many as ever.
func shrinkage(c Case, root string, loss Loss, deletedNow int) (Loss, bool) {
	count := func(files gitops.Files) int {
		n := 0
		for _, file := range files.Under(root) {
			if c.Workspace.IsMemory(file.Path) || workspace.IsSkillFile(file.Path) {
				n++
			}
		}
		return n
	}
	before := count(c.Before.Files)
	left := max(count(c.After.Files), before-deletedNow) // what was moved or filed away is not missing
	most, newer := before, left
	onlyShrank := true
	for backup := range c.Earlier(root) {
		n := count(backup.Files)
		onlyShrank, newer = onlyShrank && n >= newer, n
		if n > most {
			most, loss.Good = n, backup.Commit
		}
		if backup.Flagged && onlyShrank && deletedNow < manyFiles {
			return Loss{}, false // the same event
		}
		if backup.Flagged {
			break
		}
	}
	missing := most - left
	loss.Files = max(loss.Files, missing)
	if workspace.IsSkill(root) {
		return loss, missing >= manyFiles && 2*missing > most
	}
	const alwaysMany = 10
	isMany := missing >= manyFiles && 4*missing >= most
	return loss, isMany || missing >= alwaysMany || (left == 0 && missing >= 2)
}
