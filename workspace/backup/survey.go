package backup

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/internal/parallel"
	"openclaw-ws/openclaw/secrets"
	"openclaw-ws/openclaw/workspace"
)

// survey is the live files compared with a commit.
type survey struct {
	base       *gitops.Baseline
	files      gitops.Files // what the next commit holds
	changes    []gitops.Change
	held       []Held
	leftOut    []workspace.Omission
	emptyDirs  []string
	keepsRules bool // .gitignore has vanished, and its saved version applies
	refreshed  bool // the index would spare the next run some reading

	started time.Time
	batch   *gitops.Batch        // nil if nothing is to be stored
	moved   map[gitops.Hash]bool // content that is stored already, under a path that is gone
	behind  gitops.Files
}

// verdict is what becomes of a file that had to be read.
type verdict struct {
	slot    int // in survey.files
	live    *workspace.File
	held    *Held
	leftOut bool
}

// survey scans what differs from a commit, and adds the clean content to batch if there is one.
func (j *job) survey(ctx context.Context, commit gitops.Hash, batch *gitops.Batch) (*survey, error) {
	s := &survey{batch: batch, started: time.Now(), moved: map[gitops.Hash]bool{}}
	listing, submodules, err := j.walk(ctx, s, commit)
	if err != nil {
		return nil, err
	}
	if s.behind, err = j.behindFiles(); err != nil {
		return nil, err
	}
	s.leftOut, s.emptyDirs = append(s.leftOut, listing.Ignored...), listing.EmptyDirs
	for _, unread := range listing.Unread {
		s.held = append(s.held, *unreadable(j.ws, unread.Path, unread.Reason))
	}

	verdicts := s.pair(listing)
	var done atomic.Int64
	err = parallel.Each(ctx, len(verdicts), func(i int) error {
		j.Progress("Scanning", int(done.Add(1)), len(verdicts))
		return j.examine(s, &verdicts[i])
	})
	if err != nil {
		return nil, err
	}
	for _, v := range verdicts {
		if v.held != nil {
			s.held = append(s.held, *v.held)
		} else if v.leftOut {
			s.leftOut = append(s.leftOut, workspace.Omission{Path: v.live.Path, Reason: "may be chat history"})
		} else if stat := s.files[v.slot].Stat; stat != (disk.Stat{}) {
			s.refreshed = true
		}
	}
	if slices.ContainsFunc(verdicts, func(v verdict) bool { return !s.files[v.slot].Exists() }) {
		s.files = slices.DeleteFunc(s.files, func(file gitops.File) bool { return !file.Exists() })
	}
	if len(submodules) > 0 {
		s.files = append(s.files, submodules...)
		s.files.Sort()
	}
	s.settle()
	if j.policy.Recipient == "" { // the vault saves it at its new path
		j.keepMoved(s)
	}
	return s, nil
}

// keepMoved keeps a held file's last saved version at its old path, if the file has been moved since.
// It knows the file by its name and its start.
func (j *job) keepMoved(s *survey) {
	arrived := map[string][]string{}
	for _, held := range s.held {
		if len(held.Findings) > 0 && !s.files.Find(held.name).Exists() && !secrets.IsCredentialFile(held.name) {
			arrived[path.Base(held.name)] = append(arrived[path.Base(held.name)], held.name)
		}
	}
	var kept []gitops.Change
	for _, change := range s.changes {
		if names := arrived[path.Base(change.Path)]; len(names) > 0 && !change.New.Exists() {
			old, _, _ := j.storedText(change.Old) // what cannot be compared counts as deleted
			if old != "" && slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(j.liveText(name), old[:min(len(old), 80)]) }) {
				kept = append(kept, gitops.Change{Path: change.Path, New: change.Old})
				s.held = append(s.held, *hold(change.Path, "it was moved, and cannot be saved at its new path yet", "deal with the finding there"))
			}
		}
	}
	if len(kept) > 0 {
		s.files = s.files.Apply(kept)
		s.settle()
	}
}

// walk lists the live files while the baseline loads.
func (j *job) walk(ctx context.Context, s *survey, commit gitops.Hash) (*workspace.Listing, gitops.Files, error) {
	var baseErr error
	saved := sync.OnceValue(func() gitops.Files {
		if s.base, baseErr = j.repo.Baseline(commit); baseErr != nil {
			return nil
		}
		return s.base.Files
	})
	go saved()
	defer saved()
	options := j.walkOptions(j.ws, j.git)
	options.Saved = func(name string, isDir bool) bool { return saved().Holds(name, isDir) }
	// Without its rules, all that the user has kept out would be pushed.
	if s.keepsRules = !disk.Exists(j.ws.File(workspace.IgnoreFile)) && saved().Find(workspace.IgnoreFile).IsFile(); s.keepsRules {
		var err error
		if options.LostIgnore, _, err = j.storedText(saved().Find(workspace.IgnoreFile).Version); err != nil {
			return nil, nil, err
		}
	}
	submodules := j.submodules(saved)
	for _, module := range submodules {
		options.Skip = append(options.Skip, module.Path)
		s.leftOut = append(s.leftOut, workspace.Omission{Path: module.Path + "/", Reason: "a submodule: only its commit is recorded"})
	}
	listing, err := j.ws.Walk(ctx, options)
	saved()
	return listing, submodules, cmp.Or(baseErr, err)
}

// pair lines the listing up with the last backup. Every file starts with its saved version, and
// those that may have changed are returned.
func (s *survey) pair(listing *workspace.Listing) []verdict {
	var verdicts []verdict
	s.files = make(gitops.Files, 0, len(listing.Files))
	saved := s.base.Files
	missing := func(old gitops.File) {
		unread := slices.ContainsFunc(listing.Unread, func(o workspace.Omission) bool { return within(old.Path, strings.TrimSuffix(o.Path, "/")) })
		if (old.Unwritten || unread || s.keepsRules && old.Path == workspace.IgnoreFile || s.behind.Find(old.Path).Exists()) && old.Mode != gitops.Submodule {
			s.files = append(s.files, old)
		} else {
			s.moved[old.Hash] = true
		}
	}
	for i := range listing.Files {
		live := &listing.Files[i]
		for ; len(saved) > 0 && saved[0].Path < live.Path; saved = saved[1:] {
			missing(saved[0])
		}
		file := gitops.File{Path: live.Path}
		if len(saved) > 0 && saved[0].Path == live.Path {
			file, saved = saved[0], saved[1:]
		}
		if !file.Exists() || !file.Stat.Same(live.Stat) {
			file.Stat = disk.Stat{}
			verdicts = append(verdicts, verdict{slot: len(s.files), live: live})
		}
		s.files = append(s.files, file)
	}
	for _, old := range saved {
		missing(old)
	}
	return verdicts
}

// settle lists the changes, once files is final. Where a kept version and a live path
// disagree on whether a name is a folder, the folder wins.
func (s *survey) settle() {
	for i := 0; i < len(s.files); i++ {
		if s.files.Clashes(i) {
			if name := s.files[i].Path; !s.base.Files.Find(name).Exists() {
				s.held = append(s.held, *hold(name, "the backup keeps a folder of that name", "rename the file"))
			}
			s.files = slices.Delete(s.files, i, i+1)
			i--
		}
	}
	s.changes = s.base.Files.Compare(s.files)
	slices.SortFunc(s.held, func(a, b Held) int { return strings.Compare(a.Path, b.Path) })
}

// within reports whether name is dir or lies inside it. Everything lies inside ".".
func within(name, dir string) bool {
	rest, ok := strings.CutPrefix(name, dir)
	return dir == "." || ok && (rest == "" || rest[0] == '/')
}

// submodules returns the declared submodules, each at its present commit.
func (j *job) submodules(saved func() gitops.Files) gitops.Files {
	var modules gitops.Files
	for _, name := range gitops.Submodules(j.ws.Path) {
		if gitops.CheckPath(name, gitops.Submodule) != nil || slices.ContainsFunc(modules, func(f gitops.File) bool { return f.Path == name }) {
			continue
		}
		if head := gitops.HeadOf(j.ws.File(name)); !head.IsZero() {
			modules = append(modules, gitops.File{Path: name, Mode: gitops.Submodule, Hash: head})
		} else if old := saved().Find(name); old.Mode == gitops.Submodule && (workspace.Workspace{Path: j.ws.File(name)}).IsEmpty() {
			modules = append(modules, old)
		}
	}
	return modules
}
