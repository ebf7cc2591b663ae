package enrol

import (
	"context"
	"math"
	"os"
	"path/filepath"
	"strings"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/gitops/remote"
	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/workspace"
	"openclaw-ws/openclaw/workspace/machine"
	"openclaw-ws/openclaw/workspace/replica"
	"openclaw-ws/openclaw/workspace/snapshot"
	"openclaw-ws/openclaw/workspace/store"
)

// rejoining is a backup to which some live files belong that have lost their repository.
type rejoining struct {
	fetched *gitops.Repo
	tips    []gitops.Hash
	stem    *gitops.Commit // the backup that the files were last in step with
}

func (r *rejoining) close() {
	r.fetched.Close()
	_ = os.RemoveAll(r.fetched.Dir)
}

// rejoin fetches the remote's backup, and keeps it if the live files are that backup's.
func (s *setup) rejoin(ctx context.Context, session remote.Session) error {
	foreign := replica.Foreign(s.address.URL)
	if s.ws.IsEmpty() {
		return foreign
	}
	if session.Refs()[gitops.BranchRef(s.branch)].IsZero() && s.ws.Default { // an adopted repository kept its own branch
		branches, err := branchesToBring(session, MigrateOptions{}, s.address.URL)
		if err != nil || strings.HasPrefix(branches[0], replica.AgentPrefix) {
			return foreign
		}
		s.branch = branches[0]
	}
	fetched, err := gitops.Init(disk.Unused(filepath.Join(s.machine.Host.DataDir(), "rejoin"), ""), store.DefaultBranch, true)
	if err != nil {
		return err
	}
	candidate := &rejoining{fetched: fetched}
	if err := candidate.find(ctx, s, session); err != nil || candidate.stem == nil {
		candidate.close()
		if err != nil {
			return err
		}
		return foreign
	}
	s.rejoined, s.onRemote = candidate, candidate.tips[0]
	return nil
}

func (r *rejoining) find(ctx context.Context, s *setup, session remote.Session) (err error) {
	if err := replica.FetchBranch(ctx, session, r.fetched, s.branch); err != nil {
		return err
	}
	if r.tips, err = replica.TipsIn(r.fetched, s.branch); err != nil {
		return err
	}
	source := snapshot.Source{Workspace: s.ws, Git: s.git, Walk: s.machine.WalkOptions(s.ws, s.git), MaxSize: math.MaxInt64, Progress: s.machine.Progress}
	live, err := snapshot.Take(ctx, source, snapshot.Options{Whole: true})
	if err != nil {
		return err
	}
	best, err := closestCommit(r.fetched, r.tips, live.Files, func(commit *gitops.Commit) bool { return wasMadeHere(s.machine, commit) })
	if err != nil || best.commit == nil {
		return err
	}
	// Two new workspaces are alike too, so it takes the user's own files to prove that this one is that backup's.
	const fewestOwnFiles = 3
	own, shared, err := countOwnFiles(r.fetched, best.commit, live.Files)
	if (s.wasEnrolled() && best.matches > 0) || (shared >= fewestOwnFiles && 2*shared >= own) {
		r.stem = best.commit
	}
	return err
}

func wasMadeHere(m *machine.Machine, commit *gitops.Commit) bool {
	record := store.RecordOf(commit)
	return record.Home == m.Config.Home && strings.HasPrefix(record.Machine, m.HostName()+"-")
}

type match struct {
	commit  *gitops.Commit
	matches int // its files that are live as they were
	missing int // its files that are not live at all
	isOurs  bool
}

func (m match) score() int { return m.matches - m.missing }

// closestCommit returns the recent commit whose files are most like the live ones. Among equals it takes this machine's
// newest, or else the oldest: building on too old a commit costs a sync, but on too new a one undoes another machine's work.
func closestCommit(repo *gitops.Repo, tips []gitops.Hash, live gitops.Files, isOurs func(*gitops.Commit) bool) (match, error) {
	const searched = 1000
	var best, current match
	var tree gitops.Hash
	count := func(path string, version gitops.Version, by int) {
		switch found := live.Find(path); {
		case !version.Exists():
		case found.Hash == version.Hash:
			current.matches += by
		case !found.Exists():
			current.missing += by
		}
	}
	seen := 0
	for commit, err := range repo.History(tips...) {
		if err != nil {
			return best, err
		}
		changes, err := repo.Diff(tree, commit.Tree)
		if err != nil {
			return best, err
		}
		for _, change := range changes {
			count(change.Path, change.Old, -1)
			count(change.Path, change.New, 1)
		}
		tree, current.commit = commit.Tree, commit
		current.isOurs = isOurs(commit)
		// A file that has only been deleted here is no reason to go back before this machine's own last backup.
		isBetter := current.matches > best.matches || (!best.isOurs && current.score() >= best.score())
		if best.commit == nil || isBetter {
			best = current
		}
		seen++
		if seen == searched {
			break
		}
	}
	return best, nil
}

// countOwnFiles counts the live files that are neither hidden nor our defaults, and those of them that a commit has too.
func countOwnFiles(repo *gitops.Repo, commit *gitops.Commit, live gitops.Files) (own, shared int, _ error) {
	saved, err := repo.TreeFiles(commit.Tree)
	for _, file := range live {
		isShared := saved.Find(file.Path).Hash == file.Hash
		if strings.HasPrefix(file.Path, ".") {
			continue
		}
		if isShared && workspace.IsBootstrap(file.Path) {
			if data, _ := repo.Blob(file.Hash); workspace.IsTemplate(file.Path, string(data)) {
				continue
			}
		}
		own++
		if isShared {
			shared++
		}
	}
	return own, shared, err
}

// install gives a new repository the backup's history and tags, with its branch at the stem.
func (r *rejoining) install(ctx context.Context, m *machine.Machine, repo *gitops.Repo, branch string) error {
	commits, err := r.fetched.Missing(r.tips, nil)
	if err != nil {
		return err
	}
	if wasMadeHere(m, r.stem) { // so that what it sealed is still its own
		if err := repo.Configure(gitops.Pair{Key: store.MachineKey, Value: store.MachineOf(r.stem)}); err != nil {
			return err
		}
	}
	updates := []gitops.Update{{Ref: branch, New: r.stem.Hash}}
	tags, err := r.fetched.Refs(gitops.TagPrefix)
	if err != nil {
		return err
	}
	for _, commit := range commits {
		for tag, hash := range tags {
			if hash == commit.Hash {
				updates = append(updates, gitops.Update{Ref: tag, New: hash})
			}
		}
	}
	return r.fetched.Send(ctx, repo, commits, nil, updates)
}
