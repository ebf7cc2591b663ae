package backup

import (
	"errors"
	"slices"
	"strings"
	"time"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/internal/text"
	"openclaw-ws/openclaw/workspace"
)

const (
	lossShownFor = 7 * 24 * time.Hour
	wipeMessage  = "the workspace looks emptied or reset"
	resetSuffix  = ".after-reset.md"
)

// Loss is a bootstrap or memory file that lost most of its lines.
type Loss struct {
	Path    string    `json:"path"`
	Lost    int       `json:"lost_lines"`
	Lines   int       `json:"lines"`
	Good    string    `json:"good_commit"` // the last one before the loss
	When    time.Time `json:"when"`
	Restore string    `json:"restore"` // the command that undoes it
}

// harm is what one change does to a file that the agent depends on.
type harm struct {
	gitops.Change
	lost, lines int
	gutted      bool // it lost most of its lines
	gone        bool // it was deleted, or put back to a template
}

func isGuarded(name string) bool {
	return workspace.IsMemory(name) || slices.Contains(workspace.BootstrapFiles, name)
}

// guard judges the survey against the last commit that a backup has seen, so that a plain
// `git commit` of the damage hides nothing.
func (j *job) guard(s *survey, acceptLoss bool) error {
	if acceptLoss {
		j.journal.Wiped, j.journal.Losses = false, nil
		return nil
	}
	seen := s.base.Commit
	for range 1000 {
		commit, err := j.repo.Commit(seen)
		if seen.IsZero() || err != nil || seen.String() == j.journal.Pushed || trailer(commit, machineTrailer) != "" {
			break
		}
		seen = commit.Parent()
	}
	if seen.IsZero() || seen == s.base.Commit {
		return j.judgeHarm(s)
	}
	base, err := j.repo.Baseline(seen)
	if err != nil {
		return err
	}
	since := &survey{base: base, files: s.files}
	since.settle()
	err = j.judgeHarm(since)
	s.files = since.files
	s.settle()
	return err
}

// judgeHarm flags files that lost most of their lines and, if the workspace was wiped, takes the loss out of the survey.
func (j *job) judgeHarm(s *survey) error {
	harms, err := j.harms(s)
	if err != nil {
		return err
	}
	stillMissing := len(harms) > 0 || slices.ContainsFunc(s.changes, func(c gitops.Change) bool { return !c.New.Exists() })
	if j.journal.Wiped = j.journal.Wiped && stillMissing || len(harms) > 0 && j.isWipe(s, harms); j.journal.Wiped {
		j.refuseLoss(s, harms)
		return nil
	}
	j.journal.Losses = slices.DeleteFunc(j.journal.Losses, func(loss Loss) bool { return j.isOver(s, loss) })
	for _, h := range harms {
		if h.gutted {
			j.flag(h.Path, h.lost, h.lines, s.base.Commit)
		}
	}
	return nil
}

func (j *job) flag(name string, lost, lines int, before gitops.Hash) {
	good := gitops.Short(before)
	if !slices.ContainsFunc(j.Losses, func(loss Loss) bool { return loss.Path == name && loss.Good == good }) {
		loss := Loss{name, lost, lines, good, time.Now(), j.command("restore", name, "--at", good)}
		j.Losses, j.journal.Losses = append(j.Losses, loss), append(j.journal.Losses, loss)
	}
}

// isOver reports whether a flagged loss has aged, or been made good.
func (j *job) isOver(s *survey, loss Loss) bool {
	if time.Since(loss.When) > lossShownFor {
		return true
	}
	if !slices.ContainsFunc(s.changes, func(change gitops.Change) bool { return change.Path == loss.Path }) {
		return false
	}
	good, _ := j.repo.Resolve(loss.Good) // what cannot be found is nothing to restore
	tree, _ := j.repo.TreeOf(good)
	old, _ := j.repo.Lookup(tree, loss.Path)
	h, _ := j.harmOf(gitops.Change{Path: loss.Path, Old: old, New: s.files.Find(loss.Path).Version})
	return !h.gutted
}

func (j *job) harms(s *survey) ([]harm, error) {
	var harms []harm
	var arrived map[gitops.Hash]bool
	for _, change := range s.changes {
		if !change.Old.IsFile() || !isGuarded(change.Path) {
			continue
		}
		if !change.New.Exists() {
			if arrived == nil {
				arrived = map[gitops.Hash]bool{}
				for _, other := range s.changes {
					arrived[other.New.Hash] = true
				}
			}
			// The runtime itself removes the onboarding file.
			isPersona := slices.Contains(workspace.PersonaFiles, change.Path)
			if !isPersona && (arrived[change.Old.Hash] || change.Path == workspace.OnboardingFile) {
				continue
			}
		}
		h, err := j.harmOf(change)
		if err != nil {
			return nil, err
		}
		if h.gutted || h.gone {
			harms = append(harms, h)
		}
	}
	return harms, nil
}

func (j *job) harmOf(change gitops.Change) (harm, error) {
	h := harm{Change: change, gone: !change.New.Exists()}
	data, err := j.repo.Blob(change.Old.Hash)
	if errors.Is(err, gitops.ErrTooLarge) {
		return h, nil
	}
	old := text.Decode(data)
	if err != nil || workspace.IsTemplate(change.Path, old) {
		return h, err
	}
	now := j.liveText(change.Path)
	present := map[string]bool{}
	for line := range strings.Lines(now) {
		present[bare(line)] = true
	}
	for line := range strings.Lines(old) {
		if line = bare(line); line != "" {
			// A long line that was only added to is not lost.
			if h.lines++; !present[line] && (len(old) > 1<<16 || len(line) < 40 || !strings.Contains(now, line)) {
				h.lost++
			}
		}
	}
	h.gone = h.gone || workspace.IsTemplate(change.Path, now) || h.lines > 0 && strings.TrimSpace(now) == ""
	h.gutted = 2*h.lost > h.lines && (h.gone || h.lines >= 3 || len(old) >= 200)
	return h, nil
}

// bare strips the markup that reformatting changes.
func bare(line string) string { return strings.Trim(line, " \t\r\n-*+#>") }

func (j *job) liveText(name string) string {
	data, _ := disk.ReadOptional(j.ws.File(name)) // what cannot be read gives the agent nothing
	return text.Decode(data)
}

// isWipe tells a workspace that was emptied or reset from one that was merely edited.
func (j *job) isWipe(s *survey, harms []harm) bool {
	var gone, rewritten, notesGone, notes, deleted int
	for _, h := range harms {
		switch isPersona := slices.Contains(workspace.PersonaFiles, h.Path); {
		case isPersona && h.gone:
			gone++
		case isPersona:
			rewritten++
		case h.gone && workspace.IsMemory(h.Path):
			notesGone++
		}
	}
	for _, file := range s.base.Files.Under(workspace.MemoryDir) {
		if workspace.IsMemory(file.Path) {
			notes++
		}
	}
	for _, change := range s.changes {
		if !change.New.Exists() {
			deleted++
		}
	}
	before := s.base.Files.Find(workspace.OnboardingFile)
	if ritual, _ := j.repo.Blob(before.Hash); before.Exists() && !workspace.IsTemplate(before.Path, string(ritual)) {
		rewritten = 0 // the runtime's onboarding is under way, and rewrites the persona
	}
	reseeded := !before.Exists() && s.files.Find(workspace.OnboardingFile).Exists()
	ownFileLeft := slices.ContainsFunc(s.base.Files, func(file gitops.File) bool {
		return file.Path[0] != '.' && s.files.Find(file.Path).Exists() && !j.isTemplate(file.Path)
	})
	return gone >= 2 || gone+rewritten >= 4 || gone+rewritten >= 2 && reseeded ||
		gone >= 1 && 2*notesGone > notes || !ownFileLeft && deleted >= 3
}

func (j *job) isTemplate(name string) bool {
	return slices.Contains(workspace.BootstrapFiles, name) && workspace.IsTemplate(name, j.liveText(name))
}

// refuseLoss leaves in the survey only the work that was done since the wipe.
func (j *job) refuseLoss(s *survey, harms []harm) {
	harmed := map[string]bool{}
	for _, h := range harms {
		harmed[h.Path] = true
	}
	var undo []gitops.Change
	for _, change := range s.changes {
		isDefault := change.Path == workspace.OnboardingFile || j.isTemplate(change.Path)
		if change.New.Exists() && !harmed[change.Path] && !isDefault {
			continue
		}
		undo = append(undo, gitops.Change{Path: change.Path, New: change.Old})
		if change.New.Exists() && !isDefault {
			// What the agent has written there since is kept beside the good version.
			name := strings.TrimSuffix(change.Path, ".md") + resetSuffix
			undo = append(undo, gitops.Change{Path: name, New: change.New})
		}
	}
	s.files = s.files.Apply(undo)
	s.settle()
	j.warn(wipeMessage+"; the backup keeps the good versions, and new work is still saved",
		"bring them back with "+j.command("restore")+"; if you meant it, run "+j.command("backup --accept-loss"))
}
