package backup

import (
	"context"
	"errors"
	"maps"
	"os"
	"slices"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/gitops/remote"
	"openclaw-ws/openclaw/internal/fault"
	"openclaw-ws/openclaw/internal/text"
	"openclaw-ws/openclaw/workspace"
)

// Verified is the outcome of a verify. Its Changes are where the live files differ from the backup.
type Verified struct {
	*Result
	Objects int `json:"objects"`
}

// Verify reads the backup afresh from the remote, checks every object, and compares it with what is here.
func (m *Machine) Verify(ctx context.Context, w workspace.Workspace) *Verified {
	verified := new(Verified)
	verified.Result = m.run(ctx, w, func(j *job) (err error) {
		head, err := j.head()
		if err != nil {
			return err
		}
		if _, err := j.repo.Check(ctx, []gitops.Hash{head.Old}); err != nil {
			return err
		}
		verified.Objects, err = j.verifyRemote(ctx, head.Old)
		if _, damaged := errors.AsType[*gitops.DamageError](err); damaged || errors.Is(err, gitops.ErrBadTransfer) {
			err = fault.Errorf("the backup on the remote is corrupt: %w", err).
				Fix("the copy here is sound; back it up to a new remote with %s", j.command("init --remote URL"))
			j.journal.VerifyProblem = fault.Describe(err)
			return err
		} else if err != nil {
			return err
		}
		j.journal.VerifyProblem = nil
		if err = j.preview(ctx, Options{}); len(j.Changes) > 0 {
			j.warn("the live files differ from the backup in "+text.Count(len(j.Changes), "file"), "run "+j.command("backup"))
		}
		return err
	})
	return verified
}

func (j *job) verifyRemote(ctx context.Context, tip gitops.Hash) (objects int, err error) {
	if address, _ := j.address(); address.Kind == remote.Path && address.Path != "" {
		folder, err := remote.OpenFolder(address.Path)
		if err != nil {
			return 0, err
		}
		defer folder.Close()
		if err := folder.CheckPacks(); err != nil {
			return 0, err
		}
	}
	fresh, _, err := j.fetchAfresh(ctx, "openclaw/verify")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(fresh.Dir)
	defer fresh.Close()
	known, err := fresh.Refs(trackingPrefix)
	if err != nil {
		return 0, err
	}
	tips := slices.Collect(maps.Values(known))
	if objects, err = fresh.Check(ctx, tips); err != nil {
		return 0, err
	}
	if j.Pushed, err = fresh.Contains(tip, tips...); err != nil || j.Pushed {
		if j.Pushed && known[trackingPrefix+j.Branch] != tip {
			j.warn("the remote has all that is here, but its branch "+j.Branch+" has other work, so a migrate would give other files", "merge the two with "+j.command("sync"))
		}
		return objects, err
	}
	message := "the remote does not have the latest backup"
	if confirmed, _ := j.judgeKnown(tip); confirmed {
		message = "the remote was rewound: it no longer has commit " + gitops.Short(tip) + ", which it had confirmed"
	}
	j.warn(message, "send it with "+j.command("backup"))
	// What was believed of the remote is wrong, and must not spare the next backup its push.
	j.journal.Pushed = ""
	for _, branch := range []string{j.Branch, j.machineBranch()} {
		actual := known[trackingPrefix+branch]
		if !j.repo.Has(actual) {
			actual = gitops.Hash{}
		}
		err = errors.Join(err, j.repo.NoteRef(trackingPrefix+branch, actual))
	}
	return objects, err
}
