package backup

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/gitops/remote"
	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/internal/fault"
	"openclaw-ws/openclaw/internal/text"
	"openclaw-ws/openclaw/workspace"
)

// MigrateOptions narrows a migration. By default every workspace on the remote comes.
type MigrateOptions struct {
	Only        string // the one agent to bring
	Dir         string // where the one workspace goes
	Branch      string
	AllowPublic bool
}

// Migrated is one workspace that was brought to this machine.
type Migrated struct {
	*Result
	Files        int      `json:"files"`
	SetAside     string   `json:"set_aside,omitempty"`
	OldHome      string   `json:"old_home,omitempty"`
	MentionsHome []string `json:"mentions_old_home"`
	NotBrought   []string `json:"not_brought"` // held back on the old machine
	Unmerged     []string `json:"unmerged_branches"`
	Schedule     string   `json:"schedule,omitempty"`
	Sync         bool     `json:"sync,omitempty"`
}

// Migrate brings the workspaces on a remote to this machine. One that fails does not stop the rest.
func (m *Machine) Migrate(ctx context.Context, address remote.Address, options MigrateOptions) ([]*Migrated, error) {
	git, err := gitops.LoadConfig(m.Host, "")
	if err != nil {
		return nil, err
	}
	r, err := m.connect(address.URL, "", git)
	if err != nil {
		return nil, err
	}
	if address.Token != "" {
		r.User, r.Token = address.User, address.Token
	}
	scratch := filepath.Join(m.Host.DataDir(), "migrate")
	unlock, err := disk.Lock(ctx, scratch+".lock")
	if err != nil {
		return nil, err
	}
	defer unlock()
	var all []*Migrated
	// A session serves one fetch. The first also says which branches there are.
	for branches := []string(nil); branches == nil || len(all) < len(branches); {
		a := &arrival{Machine: m, MigrateOptions: options, address: address, git: git, scratch: scratch}
		err := r.With(ctx, remote.ForFetch, func(s remote.Session) (err error) {
			if branches == nil {
				if branches, err = branchesToBring(s, options, address.URL); err != nil {
					return err
				}
			}
			a.branch, a.branches = branches[len(all)], branches
			return a.fetch(ctx, s)
		})
		if a.Migrated == nil {
			a.close()
			return all, err
		}
		if err == nil {
			err = a.install(ctx)
		}
		a.close()
		a.Error, all = cmp.Or(fault.Describe(err), a.Error), append(all, a.Migrated)
	}
	return all, m.keepToken(ctx, address, git, all[0].Result)
}

// branchesToBring lists the default agent's branch, then the other agents'.
func branchesToBring(s remote.Session, options MigrateOptions, url string) ([]string, error) {
	var plain, agents []string
	for _, ref := range slices.Sorted(maps.Keys(s.Refs())) {
		switch branch, ok := strings.CutPrefix(ref, gitops.BranchPrefix); {
		case !ok || !gitops.ValidRef(ref) || strings.HasPrefix(branch, machinePrefix) && branch != options.Branch:
		case strings.HasPrefix(branch, agentPrefix):
			agents = append(agents, branch)
		default:
			plain = append(plain, branch)
		}
	}
	wanted := options.Branch
	if wanted == "" && slices.Contains(agents, agentPrefix+options.Only) {
		wanted = agentPrefix + options.Only
	}
	if all := slices.Concat(plain, agents); len(all) == 0 {
		return nil, fault.Errorf("the remote %s holds no backup", url).Fix("check the URL; a first backup is made with `openclaw ws init --remote URL`")
	} else if slices.Contains(all, wanted) {
		return []string{wanted}, nil
	} else if wanted != "" {
		return nil, fault.Errorf("the remote has no branch %s", wanted).Fix("choose one of: %s", strings.Join(all, ", "))
	}
	for _, preferred := range []string{"master", defaultBranch, strings.TrimPrefix(s.Head(), gitops.BranchPrefix)} {
		if i := slices.Index(plain, preferred); i >= 0 {
			plain[0], plain[i] = plain[i], plain[0]
		}
	}
	branches := slices.Concat(plain[:min(1, len(plain))], agents)
	if options.Dir != "" || options.Only != "" {
		return branches[:1], nil
	}
	return branches, nil
}

// arrival is one workspace on its way here.
type arrival struct {
	*Machine
	MigrateOptions
	*Migrated
	address  remote.Address
	git      gitops.Config
	scratch  string
	branch   string
	branches []string // all that are being brought

	repo    *gitops.Repo
	tip     gitops.Hash
	record  *gitops.Commit // the newest commit of ours, whose trailers describe the workspace
	staging *workspace.Staging
}

func (a *arrival) close() {
	if a.repo != nil {
		a.repo.Close()
	}
	if a.staging != nil {
		a.staging.Close()
	}
	_ = os.RemoveAll(a.scratch)
}

// fetch fills a scratch repository, because only the history says where the workspace belongs.
func (a *arrival) fetch(ctx context.Context, s remote.Session) (err error) {
	a.close()
	a.Migrated = &Migrated{Result: newResult(workspace.Workspace{Agent: strings.TrimPrefix(a.branch, agentPrefix)}),
		MentionsHome: []string{}, NotBrought: []string{}, Unmerged: []string{}}
	a.Remote, a.Result.Branch, a.tip = a.address.URL, a.branch, s.Refs()[gitops.BranchRef(a.branch)]
	if a.repo, err = gitops.Init(a.scratch, defaultBranch, false); err != nil {
		return err
	}
	a.repo.Progress = a.Progress
	if err := fetchBranch(ctx, s, a.repo, a.branch); err != nil {
		return err
	}
	a.record = new(gitops.Commit)
	looked := 0
	for commit, err := range a.repo.History(a.tip) {
		if looked++; err != nil || looked > 1000 {
			return err
		} else if trailer(commit, machineTrailer) != "" {
			a.record = commit
			break
		}
	}
	return nil
}

// install builds the workspace beside its place, checking each file against its hash, and then renames it.
func (a *arrival) install(ctx context.Context) error {
	w, enrol, err := a.destination()
	if a.Agent, a.Path = w.Agent, w.Path; err != nil {
		return err
	}
	if err := cmp.Or(a.CheckLocation(w), checkApart(w, a.address)); err != nil {
		return err
	}
	files, err := a.repo.Files(a.tip)
	if err := cmp.Or(err, files.CheckSafe(), a.listUnmerged()); err != nil {
		return err
	}
	if a.staging, err = w.Stage(ctx, a.Host.DataDir()); err != nil {
		return err
	}
	if err := a.build(ctx, files); err != nil {
		return err
	}
	if a.SetAside, err = a.publish(ctx, w, a.staging); err != nil {
		return err
	}
	if err := a.Config.Edit(ctx, func() error { return cmp.Or(enrol(), a.enrolTwins(w), a.Config.NoteInitialised(w)) }); err != nil {
		return err
	}
	a.Commit, a.Pushed, a.Files, a.NotBrought = a.tip.String(), true, len(files), append(a.NotBrought, trailers(a.record, heldTrailer)...)
	if access := trailer(a.record, accessTrailer); access != "" && !w.Sandboxed {
		a.notice(w.Agent+" was sandboxed on the old machine, with access "+access+", and is not here",
			"run `openclaw config set agents.defaults.sandbox true` and `openclaw config set agents."+w.Agent+".workspaceAccess "+text.ShellQuote(access)+"`")
	}
	if files.Find(workspace.OnboardingFile).Exists() {
		a.notice(workspace.OnboardingFile+" came along, and may start the agent's onboarding again", "delete it if that is long done")
	}
	a.Error = a.run(ctx, w, func(j *job) error {
		j.Result, j.journal.Remote, j.journal.Pushed, j.journal.LastPush = a.Result, a.Remote, a.Commit, time.Now()
		a.Schedule, a.Migrated.Sync = j.policy.Schedule, j.policy.Sync
		return j.receiveSealed(pathsOf(files.Under(workspace.VaultDir)), true)
	}).Error
	return nil
}

// publish swaps a staged workspace in, once no backup is at work in the old one. Workspaces inside it stay in place.
func (m *Machine) publish(ctx context.Context, w workspace.Workspace, staging *workspace.Staging) (aside string, err error) {
	if IsInitialised(w) {
		unlock, err := lockWorkspace(ctx, w)
		if err != nil {
			return "", err
		}
		unlock() // Windows cannot rename a folder that holds an open file
	}
	inner := m.walkOptions(w, nil).Skip
	if aside, err = staging.Publish(); err != nil || aside == "" {
		return aside, err
	}
	for _, name := range inner { // other agents live there
		if from := filepath.Join(aside, name); disk.Exists(from) && !disk.Exists(w.File(name)) {
			err = cmp.Or(err, os.MkdirAll(filepath.Dir(w.File(name)), 0o755), disk.Rename(from, w.File(name)))
		}
	}
	return aside, err
}

func pathsOf(files gitops.Files) []string {
	paths := make([]string, len(files))
	for i, file := range files {
		paths[i] = file.Path
	}
	return paths
}

func (a *arrival) build(ctx context.Context, files gitops.Files) (err error) {
	a.repo.Close()
	root := a.staging.Path
	if err := disk.MoveTree(a.scratch, filepath.Join(root, ".git")); err != nil {
		return err
	}
	if a.repo, err = gitops.Open(filepath.Join(root, ".git")); err != nil {
		return err
	}
	defer a.repo.Close()
	a.repo.Progress = a.Progress
	mentions := &mentions{}
	if old := trailer(a.record, homeTrailer); len(old) > 1 && old != a.Config.Home {
		a.OldHome, mentions.home = old, []byte(old)
	}
	stop := disk.SyncAlong(root)
	skipped, err := a.repo.Checkout(ctx, root, files, mentions.tap)
	if err := cmp.Or(err, stop()); err != nil {
		return err
	}
	a.MentionsHome = append(a.MentionsHome, slices.Sorted(slices.Values(mentions.files))...)
	for _, file := range skipped {
		a.warn(file.Path+" could not be written here ("+file.Reason+"); it stays in the backup", "rename it on a machine that can hold it")
	}
	for _, dir := range trailers(a.record, emptyTrailer) {
		if gitops.CheckPath(dir, gitops.Folder) == nil && filepath.IsLocal(dir) && gitops.Obstacle(root, dir+"/") == "" {
			_ = os.MkdirAll(filepath.Join(root, dir), 0o755) // nothing is lost with an empty folder
		}
	}
	local := a.branch
	if strings.Contains(local, "/") {
		local = defaultBranch
	}
	settings := append(a.settingsFor(a.repo, local, a.branch), a.repo.ProbeFileSystem()...)
	if local != defaultBranch {
		err = a.repo.SetHeadRef(gitops.BranchRef(local))
	}
	return cmp.Or(err,
		pointAt(a.repo, a.address.URL, false, a.AllowPublic, settings...),
		a.installHook(a.repo, a.git, a.Result),
		a.repo.Advance(a.repo.NewBatch(), gitops.Update{Ref: gitops.BranchRef(local), New: a.tip}, files))
}

func (a *arrival) listUnmerged() error {
	known, err := a.repo.Refs(trackingPrefix + machinePrefix)
	for _, ref := range slices.Sorted(maps.Keys(known)) {
		merged, containsErr := a.repo.Contains(known[ref], a.tip)
		if err = cmp.Or(err, containsErr); !merged {
			a.Unmerged = append(a.Unmerged, strings.TrimPrefix(ref, trackingPrefix))
		}
	}
	return err
}
