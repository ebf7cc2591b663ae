package backup

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/internal/fault"
	"openclaw-ws/openclaw/workspace"
)

// Sync backs up, merges the other machines' work into the live files, and pushes.
//
// The live files are written first and the branch moves last. A sync that is cut short therefore
// leaves files that are ahead of the branch, which the next run saves and merges again, and never
// files that are behind it, which would be saved as a revert.
func (m *Machine) Sync(ctx context.Context, w workspace.Workspace) *Result {
	return m.run(ctx, w, func(j *job) error {
		j.syncing, j.journal.backedUp = true, true
		var err error
		for range 10 {
			if err = j.syncOnce(ctx); !errors.Is(err, gitops.ErrChanged) && !errors.Is(err, gitops.ErrRefMoved) {
				return err
			}
		}
		// The agent is too busy to merge into its files, but its work can still be made safe.
		j.syncing = false
		j.warn("files kept changing during the sync, so it is not finished", "run "+j.command("sync")+" again")
		return j.backup(ctx, Options{})
	})
}

func (j *job) syncOnce(ctx context.Context) error {
	if err := j.catchUp(); err != nil {
		return err
	}
	tip, err := j.save(ctx, Options{})
	if err != nil {
		return err
	}
	if !j.journal.Wiped {
		r, err := j.remote(ctx)
		if err == nil {
			_, err = j.fetch(ctx, r, j.repo)
		}
		if err != nil {
			return j.finish(ctx, err)
		}
		saved := tip
		if tip, err = j.mergeIncoming(ctx, tip); err == nil && tip != saved && j.policy.Recipient != "" {
			return gitops.ErrChanged // what was merged into sealed files has to be sealed again
		} else if err != nil {
			if !errors.Is(err, gitops.ErrChanged) && !errors.Is(err, gitops.ErrRefMoved) && !j.isDamage(err) {
				j.PushError = fault.Describe(j.push(ctx, tip))
			}
			return err
		}
	}
	warnings := len(j.Warnings)
	if err = j.push(ctx, tip); errors.Is(err, errUnvetted) {
		return gitops.ErrRefMoved
	}
	if shared, _ := j.repo.Ref(trackingPrefix + j.Branch); err == nil && shared != tip && !j.journal.Wiped { // another machine pushed meanwhile
		j.Warnings = j.Warnings[:warnings]
		return gitops.ErrRefMoved
	}
	return j.finish(ctx, err)
}

// mergeIncoming merges the remote branch, then each machine's, and returns the branch's new commit.
func (j *job) mergeIncoming(ctx context.Context, tip gitops.Hash) (gitops.Hash, error) {
	known, err := j.repo.Refs(trackingPrefix)
	if err != nil {
		return tip, err
	}
	for _, ref := range slices.Insert(slices.Sorted(maps.Keys(known)), 0, trackingPrefix+j.Branch) {
		if !isOurs(strings.TrimPrefix(ref, trackingPrefix), j.Branch) {
			continue
		}
		if merged, err := j.repo.Contains(known[ref], tip); err != nil {
			return tip, err
		} else if merged {
			continue
		}
		next, err := j.merge(ctx, tip, known[ref])
		if err != nil {
			return tip, err
		}
		tip, j.Commit = next, next.String()
	}
	return tip, nil
}

func (j *job) merge(ctx context.Context, ours, theirs gitops.Hash) (gitops.Hash, error) {
	ancestor, err := j.repo.MergeBase(ours, theirs)
	if err != nil {
		return ours, err
	} else if ancestor.IsZero() {
		return ours, foreign(j.Remote)
	}
	base, err := j.repo.Baseline(ours)
	if err != nil {
		return ours, err
	}
	m := &merger{job: j, batch: j.repo.NewBatch()}
	defer m.batch.Discard()
	s := &survey{base: base, held: j.Held}
	if s.files, err = m.mergeTrees(base.Files, ancestor, theirs); err != nil {
		return ours, err
	}
	s.changes = base.Files.Compare(s.files)
	branch, err := j.head()
	if err != nil {
		return ours, err
	}
	if branch.Old, branch.New = ours, theirs; ancestor != ours {
		if branch.New, err = j.commit(m.batch, s, j.message("Merge the work of "+m.machine, s), ours, theirs); err != nil {
			return ours, err
		}
	}
	if err := m.batch.Save(); err != nil {
		return ours, err
	}
	if err := j.bringIn(ctx, s); err != nil {
		return ours, err
	}
	return branch.New, j.repo.Advance(m.batch, branch, s.files)
}

// bringIn makes the live files follow a merge. A held file is left alone, and marked as behind.
func (j *job) bringIn(ctx context.Context, s *survey) error {
	var writes []write
	var behind []gitops.Change
	for _, name := range j.Sealed {
		// The other machine has taken the secret out of the file, or deleted it.
		if !s.files.Find(sealedPath(name)).Exists() {
			seen, err := gitops.Live(j.ws.Path, name)
			if err != nil || seen.Hash.String() != j.readSeals()[name].Plain {
				return cmp.Or(err, gitops.ErrChanged)
			}
			writes = append(writes, write{seen: seen, version: s.files.Find(name).Version, unsaved: true})
		}
	}
	for _, change := range s.changes {
		if slices.Contains(j.Sealed, change.Path) && !s.files.Find(sealedPath(change.Path)).Exists() {
			continue
		}
		seen, err := gitops.Live(j.ws.Path, change.Path)
		isHeld := slices.Contains(j.Sealed, change.Path) ||
			slices.ContainsFunc(j.Held, func(h Held) bool { return within(change.Path, strings.TrimSuffix(h.name, "/")) })
		switch {
		case err == nil && seen.Hash == change.New.Hash && seen.Mode == change.New.Mode:
		case isHeld:
			behind = append(behind, change)
		case err != nil:
			return err
		case seen.Hash == change.Old.Hash || change.Old.Mode == gitops.Submodule || s.base.Files.Find(change.Path).Unwritten:
			writes = append(writes, write{seen: seen, version: change.New})
		case !change.Old.Exists() && j.isLeftOut(change.Path):
			writes = append(writes, write{seen: seen, version: change.New, unsaved: true})
		default:
			return gitops.ErrChanged
		}
	}
	if err := j.markBehind(behind); err != nil {
		return err
	}
	unwritten, err := j.writeLive(ctx, writes)
	for _, name := range unwritten {
		s.files.MarkUnwritten(name)
	}
	return err
}

func (j *job) isLeftOut(name string) bool {
	return slices.ContainsFunc(j.LeftOut, func(o workspace.Omission) bool { return within(name, strings.TrimSuffix(o.Path, "/")) })
}
