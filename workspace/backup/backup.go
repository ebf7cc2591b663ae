package backup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/internal/fault"
	"openclaw-ws/openclaw/secrets"
	"openclaw-ws/openclaw/workspace"
)

const lostRulesMessage = ".gitignore is gone, so its last saved rules still apply"

// Options adjusts a backup.
type Options struct {
	Message    string
	Tag        string
	DryRun     bool
	AcceptLoss bool
}

// Backup scans, commits and pushes one workspace.
func (m *Machine) Backup(ctx context.Context, w workspace.Workspace, options Options) *Result {
	if options.DryRun {
		result := newResult(w)
		err := m.read(w, func(j *job) error {
			result = j.Result
			return j.preview(ctx, options)
		})
		result.Error = fault.Describe(err)
		return result
	}
	return m.run(ctx, w, func(j *job) error { return j.backup(ctx, options) })
}

func (j *job) backup(ctx context.Context, options Options) error {
	if err := j.checkTag(options.Tag); err != nil {
		return err
	}
	j.journal.backedUp = true
	if masked := secrets.Mask("", options.Message); masked != options.Message {
		options.Message = masked
		j.warn("the message held a secret, which was left out of it", "if it is a real one, clear it from your shell's history")
	}
	// A second round is needed only if the remote turns out to lack history that holds a secret.
	for round := 1; ; round++ {
		tip, err := j.save(ctx, options)
		if err != nil {
			return err
		}
		if err := j.addTag(options.Tag, tip); err != nil {
			return err
		}
		if err = j.push(ctx, tip); !errors.Is(err, errUnvetted) || round == 2 {
			return j.finish(ctx, err)
		}
		options.Tag = ""
	}
}

// finish sorts out how a push ended, and tidies the repository. A failed push is no failed backup.
func (j *job) finish(ctx context.Context, pushErr error) error {
	if j.isDamage(pushErr) || errors.Is(pushErr, errPublic) {
		return pushErr
	}
	j.PushError = fault.Describe(pushErr)
	return j.tidy(ctx, j.repo)
}

func (j *job) tidy(ctx context.Context, repo *gitops.Repo) error {
	err := repo.Tidy(ctx)
	if err != nil && !j.isDamage(err) {
		j.notice(fmt.Sprintf("%s was not tidied: %v", repo.Dir, err), "the next backup tries again")
		return nil
	}
	return err
}

// save commits the live files, starting over if plain git commits meanwhile. It returns the branch's commit.
func (j *job) save(ctx context.Context, options Options) (tip gitops.Hash, err error) {
	for range 10 {
		if tip, err = j.saveOnce(ctx, options); !errors.Is(err, gitops.ErrRefMoved) {
			break
		}
	}
	return tip, err
}

func (j *job) saveOnce(ctx context.Context, options Options) (gitops.Hash, error) {
	batch := j.repo.NewBatch()
	defer batch.Discard()
	p, err := j.plan(ctx, options, batch)
	if err != nil {
		return gitops.Hash{}, err
	}
	branch := p.branch
	if branch.New = p.base.Commit; len(p.changes) > 0 || branch.New.IsZero() {
		if branch.New, err = j.commit(batch, p.survey, j.message(options.Message, p.survey), p.base.Commit); err != nil {
			return gitops.Hash{}, err
		}
		j.vetted[branch.New] = true
	} else {
		batch.Discard()
	}
	if p.tainted != nil {
		if err := j.quarantine(branch.Old, p.tainted); err != nil {
			return gitops.Hash{}, err
		}
	}
	if branch.New != branch.Old || p.refreshed || p.base.IndexStale {
		if err := j.repo.Advance(batch, branch, p.files); err != nil {
			return gitops.Hash{}, err
		}
	}
	j.Commit, j.Changes = branch.New.String(), append(j.Changes, describe(p.changes)...)
	return branch.New, j.hideInner()
}

// plan is a backup up to the point where it writes.
type plan struct {
	*survey
	branch  gitops.Update
	tainted *Finding // what keeps the branch's own commits from being pushed
}

// plan works out the next commit. With no batch, it writes nothing.
func (j *job) plan(ctx context.Context, options Options, batch *gitops.Batch) (p plan, err error) {
	if err := j.repo.CheckIdle(); err != nil {
		return p, err
	}
	if p.branch, err = j.head(); err != nil {
		return p, err
	}
	var parent gitops.Hash
	if parent, p.tainted, err = j.lastClean(ctx, p.branch.Old); err != nil {
		return p, err
	}
	if p.survey, err = j.surveyWithVault(ctx, parent, batch); err != nil {
		return p, err
	}
	if err := j.guard(p.survey, options.AcceptLoss); err != nil {
		return p, err
	}
	if p.keepsRules && !j.journal.Wiped {
		j.warn(lostRulesMessage, "bring it back with "+j.command("restore", workspace.IgnoreFile)+"; to have no rules, leave it empty")
	}
	j.noteCaseTwins(p.survey)
	j.noteLinks(p.survey)
	j.Held, j.LeftOut = append(j.Held[:0], p.held...), append(j.LeftOut[:0], p.leftOut...)
	for i := range j.LeftOut {
		j.LeftOut[i].Path = secrets.Mask("", j.LeftOut[i].Path)
	}
	return p, nil
}

// preview fills the result with what a backup would do.
func (j *job) preview(ctx context.Context, options Options) error {
	p, err := j.plan(ctx, options, nil)
	if err != nil {
		return err
	}
	if p.tainted != nil {
		j.warn(p.tainted.describe()+", so it will not be pushed", j.command("backup")+" sets it aside and pushes the clean present state")
	}
	if j.Changes = append(j.Changes, describe(p.changes)...); !p.branch.Old.IsZero() {
		j.Commit = p.branch.Old.String()
	}
	return nil
}

// noteCaseTwins points out new names that macOS and Windows could not keep apart.
func (j *job) noteCaseTwins(s *survey) {
	if !slices.ContainsFunc(s.changes, func(c gitops.Change) bool { return !c.Old.Exists() }) {
		return
	}
	seen := make(map[string]string, len(s.files))
	for _, file := range s.files {
		folded := strings.ToLower(file.Path)
		if twin := seen[folded]; twin != "" && cmp.Or(!s.base.Files.Find(twin).Exists(), !s.base.Files.Find(file.Path).Exists()) {
			j.notice(twin+" and "+file.Path+" differ only in letter case; both are saved, but macOS and Windows can hold only one", "rename one of them")
		}
		seen[folded] = file.Path
	}
}

// hideInner keeps plain git, too, out of the workspaces that lie inside this one.
func (j *job) hideInner() error {
	return j.ws.HideFromGit(j.walkOptions(j.ws, j.git).Skip)
}
