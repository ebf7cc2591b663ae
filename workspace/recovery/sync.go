package recovery

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/workspace"
	"openclaw-ws/openclaw/workspace/backup"
	"openclaw-ws/openclaw/workspace/config"
	"openclaw-ws/openclaw/workspace/machine"
	"openclaw-ws/openclaw/workspace/merge"
	"openclaw-ws/openclaw/workspace/replica"
	"openclaw-ws/openclaw/workspace/report"
	"openclaw-ws/openclaw/workspace/restore"
	"openclaw-ws/openclaw/workspace/store"
)

// SyncOptions adjusts a sync.
type SyncOptions struct {
	DropCopies bool // delete the conflict copies that nobody has edited
}

// errMerged asks for another round: what a merge wrote has yet to be opened, sealed or merged further.
var errMerged = errors.New("there is more to merge")

// syncer is one run of sync.
type syncer struct {
	session *backup.Session
	writer  *restore.Writer
	options SyncOptions
	fetched bool     // what the remote has is known
	arrived []string // the sealed files that this run brought
}

// Sync backs up, merges the other machines' work into the live files, and pushes.
//
// The live files are written first and the branch moves last. A sync that is cut short therefore
// leaves files that are ahead of the branch, which the next run saves and merges again, and never
// files that are behind it, which would be saved as a revert.
func Sync(ctx context.Context, m *machine.Machine, w workspace.Workspace, options SyncOptions) *report.Result {
	const setbacks = 10
	return backup.Locked(ctx, m, w, func(s *backup.Session) error {
		y := &syncer{session: s, writer: restore.NewWriter(m, s.Store), options: options}
		defer y.writer.Report(s.Result)
		for failures := 0; failures < setbacks; {
			err := y.round(ctx)
			y.fetched = errors.Is(err, errMerged)
			switch {
			case errors.Is(err, errMerged):
			case errors.Is(err, gitops.ErrChanged):
				failures++
				time.Sleep(5 * time.Millisecond) // for the file's timestamps to settle
			case errors.Is(err, gitops.ErrRefMoved), errors.Is(err, replica.ErrUnvetted):
				failures++
			default:
				return err
			}
		}
		// The agent is too busy to merge into its files, but its work can still be made safe.
		s.Result.Warn("files kept changing during the sync, so it is not finished", "run "+w.Command("sync")+" again")
		_, err := s.Backup(ctx, backup.Options{})
		return err
	})
}

// round saves, and then merges one branch or, if none is left, pushes.
func (y *syncer) round(ctx context.Context) error {
	s := y.session
	unopened, err := y.catchUp()
	if err != nil {
		return err
	}
	started := time.Now()
	saved, err := s.Backup(ctx, backup.Options{Until: backup.Committed})
	if err != nil {
		return err
	}
	var fetchErr error
	if !saved.Wiped && !y.fetched {
		fetchErr = s.Replica.Fetch(ctx)
	}
	switch {
	case saved.Wiped, s.Replica.LacksObjects(fetchErr): // a push repairs the remote
	case fetchErr != nil:
		return s.Conclude(ctx, fetchErr)
	default:
		if err := y.mergeNext(ctx, saved, started); err != nil {
			return y.pushDespite(ctx, saved.Tip, err)
		}
	}
	if err := s.Push(ctx, replica.Push{Tip: saved.Tip, Prune: true}); err != nil {
		return err
	}
	if standing, _ := s.Replica.StandingOf(saved.Tip); s.Result.Pushed && standing != replica.Current && !saved.Wiped {
		return gitops.ErrRefMoved // another machine pushed meanwhile
	}
	warnLocked(s, slices.DeleteFunc(unopened, func(file restore.Unopened) bool { return !slices.Contains(y.arrived, file.Path) }))
	return nil
}

// pushDespite makes this machine's work safe when a merge has failed for good.
func (y *syncer) pushDespite(ctx context.Context, tip gitops.Hash, err error) error {
	isPassing := errors.Is(err, errMerged) || errors.Is(err, gitops.ErrChanged) || errors.Is(err, gitops.ErrRefMoved)
	if isPassing || y.session.Store.IsDamage(err) {
		return err
	}
	return errors.Join(err, y.session.Push(ctx, replica.Push{Tip: tip}))
}

// mergeNext merges the first remote branch that has something new, and returns errMerged if there was one.
func (y *syncer) mergeNext(ctx context.Context, ours backup.Saved, started time.Time) error {
	s := y.session
	tips, err := s.Replica.Tips()
	if err != nil {
		return err
	}
	for _, theirs := range tips {
		merged, err := s.Store.Repo.Contains(theirs, ours.Tip)
		if err != nil {
			return err
		}
		if !merged {
			return y.merge(ctx, ours, theirs, started)
		}
	}
	if y.options.DropCopies {
		y.options.DropCopies = false
		return y.dropCopies(ctx, ours)
	}
	return nil
}

func (y *syncer) merge(ctx context.Context, ours backup.Saved, theirs gitops.Hash, started time.Time) error {
	s, repo := y.session, y.session.Store.Repo
	ancestor, err := repo.MergeBase(ours.Tip, theirs)
	if err != nil {
		return err
	}
	if ancestor.IsZero() {
		return replica.Foreign(s.Result.Remote)
	}
	sides, err := y.sides(ours, ancestor, theirs)
	if err != nil {
		return err
	}
	batch := repo.NewBatch()
	defer batch.Discard()
	merged, err := merge.Trees(blobs{repo, batch}, sides)
	if err != nil {
		return err
	}
	branch, err := s.Store.Head()
	if err != nil {
		return err
	}
	changes := sides.Ours.Compare(merged.Files)
	branch.Old, branch.New = ours.Tip, theirs
	if ancestor != ours.Tip {
		message := ours.Record.Message("Merge the work of "+sides.Machine, report.Describe(changes...))
		draft := store.Draft{Files: merged.Files, Parents: []gitops.Hash{ours.Tip, theirs}, Message: message}
		if branch.New, err = s.Store.Commit(batch, draft); err != nil {
			return err
		}
	}
	if err := batch.Save(); err != nil {
		return err
	}
	if err := y.bringIn(ctx, incoming{ours.Snapshot, merged.Files, changes, started}); err != nil {
		return err
	}
	if err := repo.Advance(batch, branch, merged.Files); err != nil {
		return err
	}
	for _, conflict := range merged.Conflicts {
		y.writer.Warn(conflict)
	}
	if err := s.LoadPolicy(); err != nil {
		return err
	}
	return errMerged
}

// blobs reads from a repository, and writes to a batch.
type blobs struct {
	*gitops.Repo
	*gitops.Batch
}

func (y *syncer) sides(ours backup.Saved, ancestor, theirs gitops.Hash) (merge.Sides, error) {
	s := y.session
	commit, err := s.Store.Repo.Commit(theirs)
	if err != nil {
		return merge.Sides{}, err
	}
	from, err := s.Store.Repo.TreeOf(ancestor)
	if err != nil {
		return merge.Sides{}, err
	}
	changes, err := s.Store.Repo.Diff(from, commit.Tree)
	policy, _ := workspace.ParsePolicy(s.Store.TextAt(theirs, workspace.PolicyFile), "") // one that is not understood allows less
	policy.Allowed = append(policy.Allowed, s.Policy.Allowed...)
	scanner := s.Machine.Scanner(policy)
	return merge.Sides{
		Ours: slices.Clone(ours.Snapshot.Files), Incoming: changes, Machine: config.NormalizeID(cmp.Or(store.MachineOf(commit), "remote")),
		WeExclude: exclusionsSince(s.Store, ancestor, ours.Tip), TheyExclude: exclusionsSince(s.Store, ancestor, theirs),
		IsClean: func(name string, content []byte) bool {
			findings, _ := scanner.File(name, disk.Bytes(content)) // memory cannot fail
			return len(findings) == 0
		},
	}, err
}

func exclusionsSince(s *store.Store, ancestor, tip gitops.Hash) func(string) bool {
	wasExcluded, isExcluded := exclusionsAt(s, ancestor), exclusionsAt(s, tip)
	return func(name string) bool { return isExcluded(name) && !wasExcluded(name) }
}

func exclusionsAt(s *store.Store, commit gitops.Hash) func(string) bool {
	choices, rules := workspace.ParseChoices(s.TextAt(commit, workspace.ChoicesFile)), s.TextAt(commit, workspace.IgnoreFile)
	return func(name string) bool {
		return choices.Excludes(name) || (workspace.HasRuleFor(rules, name) && !choices.Includes(name))
	}
}

// dropCopies deletes the untouched conflict copies. All have just been saved, so history keeps them.
func (y *syncer) dropCopies(ctx context.Context, saved backup.Saved) error {
	var writes []restore.Write
	for _, file := range merge.UntouchedCopies(saved.Snapshot.Files) {
		name, isSealed := workspace.PlainPath(file.Path)
		seen, err := y.writer.Look(name)
		if err != nil {
			return err
		}
		if seen.Hash == file.Hash || (isSealed && seen.Hash == saved.Snapshot.Sealed.Find(name).Hash) {
			writes = append(writes, restore.Write{Seen: seen, Unsaved: isSealed})
		}
	}
	if _, err := y.writer.Apply(ctx, writes, saved.Snapshot.Files); err != nil {
		return err
	}
	return errMerged
}
