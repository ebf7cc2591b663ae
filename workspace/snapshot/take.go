package snapshot

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/internal/parallel"
	"openclaw-ws/openclaw/secrets"
	"openclaw-ws/openclaw/workspace"
)

// Source is a folder of live files, with the rules that decide what may leave it.
type Source struct {
	Workspace workspace.Workspace
	Repo      *gitops.Repo // nil if the folder has none
	Git       gitops.Config
	Walk      workspace.WalkOptions
	Scanner   *secrets.Scanner // nil where nothing leaves in the clear
	MaxSize   int64
	Behind    gitops.Files         // the files that another machine's changes have yet to be merged into
	Rules     workspace.RuleMemory // the last snapshot's
	Progress  gitops.Progress
}

// Sink gets the very bytes that were scanned. It is called from many goroutines.
type Sink func(name string, content *gitops.Content) error

// Options says how a snapshot is taken.
type Options struct {
	Base gitops.Hash // the commit to compare with; zero before the first backup
	Sink Sink        // gets each clean file that Base lacks; nil if nothing is to be stored
	// Reread trusts no timestamp, since a write through mmap changes none.
	Reread bool
	// Whole gives the sink every file, and takes each as it is on disk, for a copy that is not made with git.
	Whole bool
}

// Take scans what differs from a commit.
func Take(ctx context.Context, source Source, options Options) (*Snapshot, error) {
	started := time.Now()
	listed, err := list(ctx, source, options)
	if err != nil {
		return nil, err
	}
	s := &Snapshot{
		Base: listed.base, LeftOut: listed.Ignored, Choices: listed.Choices, EmptyDirs: listed.EmptyDirs, Repositories: listed.Repositories,
	}
	for _, unread := range listed.Unread {
		s.Held = append(s.Held, Unreadable(source.Workspace, unread.Path, unread.Reason))
	}
	kept := applyLostRules(s, source, listed)
	pairing := pair(s, source, options, listed, kept)

	examiner := &examiner{Source: source, Options: options, base: s.Base.Files, started: started, stored: pairing.vacated}
	outcomes := make([]outcome, len(pairing.doubtful))
	var done atomic.Int64
	err = parallel.Each(ctx, len(outcomes), func(i int) (err error) {
		source.Progress("Scanning", int(done.Add(1)), len(outcomes))
		doubt := pairing.doubtful[i]
		outcomes[i], err = examiner.examine(doubt.live, s.Files[doubt.slot])
		return err
	})
	if err != nil {
		return nil, err
	}
	s.enter(pairing.doubtful, outcomes)
	if len(listed.submodules) > 0 {
		s.Files = append(s.Files, listed.submodules...)
		s.Files.Sort()
	}
	s.settle()
	s.Notes.Add(twinNotes(s))
	return s, nil
}

// enter records what became of the files that had to be read.
func (s *Snapshot) enter(doubtful []doubt, outcomes []outcome) {
	anyAbsent := false
	for i, outcome := range outcomes {
		file := &s.Files[doubtful[i].slot]
		switch {
		case outcome.hold != nil:
			s.Held = append(s.Held, *outcome.hold)
		case outcome.leftOutAs != "":
			s.LeftOut = append(s.LeftOut, workspace.Omission{Path: file.Path, Reason: outcome.leftOutAs})
		case outcome.file.Exists():
			*file = outcome.file
			s.IndexBehind = s.IndexBehind || (file.Stat != disk.Stat{} && !file.Stat.Same(doubtful[i].cached))
		}
		if outcome.isPointer {
			s.Pointers = append(s.Pointers, file.Path)
		}
		anyAbsent = anyAbsent || !file.Exists()
	}
	if anyAbsent {
		s.Files = slices.DeleteFunc(s.Files, func(file gitops.File) bool { return !file.Exists() })
	}
}

// listing is the live files beside those of a commit.
type listing struct {
	*workspace.Listing
	base       *gitops.Baseline
	submodules gitops.Files // those of which only the commit is recorded
}

// list walks the folder while the commit's files load.
func list(ctx context.Context, source Source, options Options) (listing, error) {
	loadBase := sync.OnceValues(func() (*gitops.Baseline, error) {
		if source.Repo == nil {
			return new(gitops.Baseline), nil
		}
		return source.Repo.Baseline(options.Base)
	})
	saved := func() gitops.Files {
		if base, err := loadBase(); err == nil {
			return base.Files
		}
		return nil
	}
	go saved()
	walk := source.Walk
	walk.Saved = func(name string, isDir bool) bool { return saved().Holds(name, isDir) }
	var submodules gitops.Files
	if !options.Whole {
		submodules = referencedSubmodules(ctx, source, saved)
		walk.Skip = slices.Concat(walk.Skip, submodules.Paths())
	}
	live, walkErr := source.Workspace.Walk(ctx, walk)
	base, err := loadBase()
	if err != nil {
		return listing{}, err
	}
	return listing{live, base, submodules}, walkErr
}

// List returns the files that a snapshot would read or keep, without reading any.
func List(ctx context.Context, source Source, base gitops.Hash) (*workspace.Listing, error) {
	listed, err := list(ctx, source, Options{Base: base, Whole: true})
	if err != nil {
		return nil, err
	}
	applyLostRules(&Snapshot{Base: listed.base}, source, listed)
	return listed.Listing, nil
}
