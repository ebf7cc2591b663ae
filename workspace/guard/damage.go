package guard

import (
	"slices"
	"strings"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/workspace"
	"openclaw-ws/openclaw/workspace/snapshot"
)

// damage is the facts that the rules go by.
type damage struct {
	harms     map[string]harm // to the bootstrap files, memory and skills
	shrunk    []string        // bootstrap and memory files that became smaller, however little
	templates map[string]bool // the changed bootstrap files that are now our defaults
	arrivals  *arrivals

	deleted, emptied              int // files of any kind; a move is neither
	personaGone, personaRewritten int
	notes, notesGone, skillsGone  int
	onboardingReturned            bool
	ownFilesLeft                  int // of those there were, hidden ones and templates aside
	workLeft, workGone            int // untouched files other than top-level memory and bootstrap files; gone ones outside memory
	personaGoneEarlier            int // flagged by recent backups, and still gone
}

func isEmptied(change gitops.Change) bool {
	return change.Old.IsFile() && !snapshot.IsBlank(change.Old.Hash) && snapshot.IsBlank(change.New.Hash)
}

// isRead reports whether the guard reads a file's lines.
func isRead(w workspace.Workspace, name string) bool {
	return workspace.IsBootstrap(name) || w.IsMemory(name)
}

func assess(c Case, changes []gitops.Change) (*damage, error) {
	d := &damage{harms: map[string]harm{}, templates: map[string]bool{}, arrivals: newArrivals(c, changes)}
	isOnboarding, err := onboardingIsUnderWay(c.Before)
	if err != nil {
		return nil, err
	}
	for _, change := range changes {
		if err := d.add(c, change, isOnboarding); err != nil {
			return nil, err
		}
	}
	if len(d.harms)+d.deleted+d.emptied > 0 {
		d.countWhatIsLeft(c)
	}
	if d.personaGone > 0 {
		d.countEarlierLosses(c)
	}
	return d, nil
}

// onboardingIsUnderWay reports whether the runtime's first conversation, which rewrites the persona, has yet to end.
func onboardingIsUnderWay(view snapshot.View) (bool, error) {
	file := view.Files.Find(workspace.OnboardingFile)
	if !file.Exists() {
		return false, nil
	}
	ritual, err := view.Read(file)
	return !workspace.IsTemplate(file.Path, ritual.Content), err
}

func (d *damage) add(c Case, change gitops.Change, isOnboarding bool) error {
	name := change.Path
	isPersona := workspace.IsPersona(name)
	isMoved := !change.New.Exists() && d.arrivals.hasContent(change.Old.Hash)
	switch {
	case name == workspace.OnboardingFile: // the runtime itself removes it
		d.onboardingReturned = !change.Old.Exists()
		return nil
	case isMoved && !isPersona:
		return nil
	case !change.New.Exists():
		d.deleted++
	case isEmptied(change):
		d.emptied++
	}
	if workspace.IsSkill(name) && !isRead(c.Workspace, name) {
		return d.addSkillPart(c, change)
	}
	if !isRead(c.Workspace, name) {
		return nil
	}
	harm, err := d.readHarm(c, change)
	if err != nil || !harm.isSerious() {
		return err
	}
	switch {
	case isPersona && harm.gone:
		d.personaGone++
	case isPersona && isOnboarding:
		return nil
	case isPersona:
		d.personaRewritten++
	case harm.gone && c.Workspace.IsMemory(name):
		d.notesGone++
	}
	d.harms[name] = harm
	return nil
}

func (d *damage) addSkillPart(c Case, change gitops.Change) error {
	isDefinition := workspace.IsSkillFile(change.Path)
	switch {
	case isEmptied(change), isDefinition && !change.New.Exists():
		d.harms[change.Path] = harm{gone: true, emptied: isEmptied(change)}
		if isDefinition {
			d.skillsGone++
		}
	case isDefinition && change.Old.IsFile():
		before, after, err := read(c, change)
		if err != nil {
			return err
		}
		// Skills are often written anew, so only one that is cut to a stub counts.
		if h := compare(change.Path, before, after); h.gutted && 5*after.Size < before.Size {
			d.harms[change.Path] = h
		}
	}
	return nil
}

// read returns the two sides of a change.
func read(c Case, change gitops.Change) (before, after snapshot.Text, err error) {
	after, err = c.After.Read(gitops.File{Path: change.Path, Version: change.New})
	if err == nil && change.Old.IsFile() {
		before, err = c.Before.Read(gitops.File{Path: change.Path, Version: change.Old})
	}
	return before, after, err
}

func (d *damage) readHarm(c Case, change gitops.Change) (harm, error) {
	before, after, err := read(c, change)
	if err != nil {
		return harm{}, err
	}
	d.templates[change.Path] = workspace.IsBootstrap(change.Path) && workspace.IsTemplate(change.Path, after.Content)
	if !change.Old.IsFile() {
		return harm{}, nil
	}
	if change.New.Exists() && after.Size < before.Size {
		d.shrunk = append(d.shrunk, change.Path)
	}
	h := compare(change.Path, before, after)
	h.emptied = h.gone && change.New.Exists()
	h.rewritten = h.gutted && 2*after.Size >= before.Size
	// Filing notes into a summary loses nothing. A persona file is missed wherever its lines went.
	if h.isSerious() && !workspace.IsPersona(change.Path) && d.arrivals.hasLinesOf(before) {
		return harm{}, nil
	}
	return h, nil
}

func (d *damage) countWhatIsLeft(c Case) {
	memoryRoots := c.Workspace.MemoryRoots()
	for _, file := range c.Before.Files {
		if file.Path != workspace.MemoryFile && c.Workspace.IsMemory(file.Path) {
			d.notes++
		}
		now := c.After.Files.Find(file.Path)
		isLeft := (now.Exists() && !snapshot.IsBlank(now.Hash)) || d.arrivals.hasContent(file.Hash)
		if strings.HasPrefix(file.Path, ".") || d.isDefault(c.After, now) {
			continue
		}
		isAtTop := !strings.Contains(file.Path, "/") && isRead(c.Workspace, file.Path)
		isInMemory := slices.ContainsFunc(memoryRoots, func(root string) bool { return workspace.Within(file.Path, root) })
		if isLeft {
			d.ownFilesLeft++
		}
		switch {
		case isAtTop, snapshot.IsBlank(file.Hash):
		case now.Hash == file.Hash, d.arrivals.hasContent(file.Hash): // a file that changed may have been made anew
			d.workLeft++
		case !isLeft && !isInMemory:
			d.workGone++
		}
	}
}

// countEarlierLosses makes a wipe of one file at a time add up.
func (d *damage) countEarlierLosses(c Case) {
	for _, name := range workspace.PersonaFiles {
		file := c.Before.Files.Find(name)
		isGone := !file.Exists() || snapshot.IsBlank(file.Hash)
		if isGone && wasFlagged(c, name) {
			d.personaGoneEarlier++
		}
	}
}

func (d *damage) isDefault(view snapshot.View, file gitops.File) bool {
	if !workspace.IsBootstrap(file.Path) {
		return false
	}
	text, _ := view.Read(file) // what cannot be read is no template
	return workspace.IsTemplate(file.Path, text.Content)
}

// arrivals is what a backup brings, in which lost content may have turned up again.
type arrivals struct {
	view    snapshot.View
	files   gitops.Files
	content map[gitops.Hash]bool
	lines   map[string]bool // read when first needed
}

func newArrivals(c Case, changes []gitops.Change) *arrivals {
	a := &arrivals{view: c.After, content: map[gitops.Hash]bool{}}
	for _, change := range changes {
		if change.New.Exists() && !snapshot.IsBlank(change.New.Hash) {
			a.content[change.New.Hash] = true
			a.files = append(a.files, gitops.File{Path: change.Path, Version: change.New})
		}
	}
	return a
}

func (a *arrivals) hasContent(hash gitops.Hash) bool { return a.content[hash] }

// hasLinesOf reports whether most of a text's lines are in the notes that changed.
func (a *arrivals) hasLinesOf(text snapshot.Text) bool {
	const filesRead = 200
	if a.lines == nil {
		a.lines = map[string]bool{}
		read := 0
		for _, file := range a.files {
			if read < filesRead && workspace.IsNotes(file.Path) {
				read++
				arrived, _ := a.view.Read(file) // what cannot be read brings nothing
				addLines(a.lines, arrived.Content)
			}
		}
	}
	lines, missing := countMissing(text.Content, func(line string) bool { return a.lines[line] })
	return lines > 0 && 2*missing < lines
}
