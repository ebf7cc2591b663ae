// Package guard tells damage from ordinary work. It is a pure function of two states of a workspace and of those before them.
package guard

import (
	"iter"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/internal/names"
	"openclaw-ws/openclaw/workspace"
	"openclaw-ws/openclaw/workspace/snapshot"
)

// Case is what the guard is asked to judge.
type Case struct {
	Workspace     workspace.Workspace
	Before, After snapshot.View
	// Earlier yields a file or folder as the recent backups had it, starting with Before, so that a slow loss shows too.
	Earlier func(path string) iter.Seq[Backup]
	// WasWiped is set if an earlier backup saw a wipe that has been neither undone nor accepted.
	WasWiped bool
}

// Backup is an earlier state of one path.
type Backup struct {
	snapshot.View
	Flagged  bool // the guard flagged that path in this very backup, or Restored is set
	Restored bool // it went back to an earlier time, which is a loss that was meant
}

// Verdict is what the guard found.
type Verdict struct {
	// Wipe says why the workspace looks emptied or reset, or is empty.
	Wipe string
	// Withheld are the changes that are part of the wipe, and must not be saved.
	Withheld []gitops.Change
	// Rescued holds, under other names, what the agent has since written into the files that are withheld.
	Rescued []gitops.Change
	// Losses are saved, and pointed out.
	Losses []Loss
}

// Loss is one event: a file that lost most of its lines, or a folder that lost many files.
type Loss struct {
	Path        string
	Lost, Lines int
	Files       int         // of a folder
	Gutted      []string    // those of them that still have some content
	Good        gitops.Hash // the last backup before the loss began
}

// Judge applies the rules.
func Judge(c Case) (Verdict, error) {
	changes := c.Before.Files.Compare(c.After.Files)
	damage, err := assess(c, changes)
	if err != nil {
		return Verdict{}, err
	}
	if reason := wipeReason(damage, c.WasWiped); reason != "" {
		verdict := withhold(changes, damage)
		verdict.Wipe = reason
		return verdict, nil
	}
	losses, err := findLosses(c, damage)
	return Verdict{Losses: losses}, err
}

// wipeReason tells a workspace that was emptied or reset from one that was merely edited.
func wipeReason(d *damage, wasWiped bool) string {
	personaChanged := d.personaGone + d.personaRewritten
	switch {
	case wasWiped && len(d.harms)+d.deleted+d.emptied > 0:
		return "part of what it lost is still missing"
	case d.personaGone+d.personaGoneEarlier >= 2:
		return "two or more persona files are gone"
	case personaChanged >= 4:
		return "four or more persona files were replaced"
	case d.onboardingReturned && personaChanged >= 2:
		// The runtime brings BOOTSTRAP.md back only when it starts a workspace afresh.
		return "it was reset to templates"
	case d.personaGone >= 1 && 2*d.notesGone > d.notes:
		return "a persona file and most notes are gone"
	case d.deleted+d.emptied >= 3 && d.ownFilesLeft == 0:
		return "none of the agent's own files is left"
	case d.notesGone+d.skillsGone >= 3 && d.workGone > 0 && d.workLeft == 0:
		// Somebody has put the persona back, or it was all that a reset spared.
		return "nothing but the bootstrap files is left"
	}
	return ""
}

// withhold leaves only the work that was done since the wipe.
func withhold(changes []gitops.Change, d *damage) Verdict {
	var verdict Verdict
	for _, change := range changes {
		harm, isHarmed := d.harms[change.Path]
		isDefault := change.Path == workspace.OnboardingFile || d.templates[change.Path]
		if !isHarmed && !isDefault && change.New.Exists() && !isEmptied(change) {
			continue
		}
		verdict.Withheld = append(verdict.Withheld, change)
		if isHarmed && !harm.gone && !isDefault {
			verdict.Rescued = append(verdict.Rescued, gitops.Change{Path: names.AfterReset(change.Path), New: change.New})
		}
	}
	return verdict
}
