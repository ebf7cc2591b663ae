// Package enrol brings a workspace under backups on this machine: by init from its own files, or by migrate from a remote.
package enrol

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/gitops/remote"
	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/internal/fault"
	"openclaw-ws/openclaw/internal/parallel"
	"openclaw-ws/openclaw/internal/text"
	"openclaw-ws/openclaw/workspace"
	"openclaw-ws/openclaw/workspace/audit"
	"openclaw-ws/openclaw/workspace/backup"
	"openclaw-ws/openclaw/workspace/config"
	"openclaw-ws/openclaw/workspace/machine"
	"openclaw-ws/openclaw/workspace/replica"
	"openclaw-ws/openclaw/workspace/report"
	"openclaw-ws/openclaw/workspace/store"
)

// InitOptions says how to set a workspace up.
type InitOptions struct {
	Remote      *remote.Address // nil keeps the present one, or takes the default
	Create      bool
	AllowPublic bool
	Lang        string
	// BesideRuntime is set where the OpenClaw runtime is installed: then it seeds the workspaces.
	BesideRuntime bool
	// Prepared, if set, runs for each workspace before its first backup.
	Prepared func(workspace.Workspace) error
}

// Init sets the workspaces up, and makes their first backups. Running it again is harmless.
func Init(ctx context.Context, m *machine.Machine, all []workspace.Workspace, options InitOptions) []*report.Result {
	setups, results := make([]*setup, len(all)), make([]*report.Result, len(all))
	// All are set up before any is backed up, so that an outer one leaves out those inside it.
	for i, w := range all {
		setups[i] = &setup{machine: m, options: options, ws: w}
		if err := setups[i].run(ctx); err != nil {
			results[i] = report.Failed(w, err)
			results[i].Remote, results[i].Notes = setups[i].address.URL, setups[i].notes
		}
	}
	for i, s := range setups {
		if results[i] == nil {
			results[i] = backup.Locked(ctx, m, s.ws, func(session *backup.Session) error { return s.firstBackup(ctx, session) })
		}
	}
	return results
}

// setup is the part of init that comes before the first backup.
type setup struct {
	machine *machine.Machine
	options InitOptions
	ws      workspace.Workspace
	notes   report.Notes

	// What is here.
	repo    *gitops.Repo // nil until there is one
	git     gitops.Config
	head    gitops.Update
	adopted bool // it had commits before we came

	// What is on the remote.
	address     remote.Address
	branch      string
	onRemote    gitops.Hash
	rejoined    *rejoining // set if the live files have lost their repository, and belong to that backup
	unreachable error      // why the remote could not be examined
}

func (s *setup) run(ctx context.Context) error {
	defer s.close()
	if err := s.inspect(); err != nil {
		return err
	}
	if err := s.chooseRemote(); err != nil {
		return err
	}
	if err := replica.CheckApart(s.ws, s.address); err != nil {
		return err
	}
	if err := replica.KeepToken(ctx, s.machine, s.address, s.git, &s.notes); err != nil {
		return err
	}
	if err := s.meetRemote(ctx); err != nil {
		return err
	}
	if s.ws.IsEmpty() && s.head.Old.IsZero() {
		if _, err := s.ws.Scaffold(workspace.Scaffold{Lang: s.options.Lang}); err != nil {
			return err
		}
		s.notes.Notice("created a new workspace in "+s.ws.Path, "")
	}
	if err := s.write(ctx); err != nil || s.options.Prepared == nil {
		return err
	}
	return s.options.Prepared(s.ws)
}

func (s *setup) close() {
	if s.repo != nil {
		s.repo.Close()
	}
	if s.rejoined != nil {
		s.rejoined.close()
	}
}

func (s *setup) firstBackup(ctx context.Context, session *backup.Session) error {
	session.Result.Add(s.notes)
	if s.unreachable != nil {
		session.NoteOutage(s.unreachable)
		_, err := session.Backup(ctx, backup.Options{Until: backup.Committed})
		return err
	}
	if _, err := session.Backup(ctx, backup.Options{}); err != nil || !s.adopted {
		return err
	}
	findings, err := session.Vetter.History(ctx)
	findings = slices.DeleteFunc(findings, func(f audit.Finding) bool { return !*f.Pushed })
	if len(findings) > 0 {
		session.Result.Warn(text.Count(len(findings), "secret")+" in the history had already reached a remote; "+findings[0].Describe(),
			"rotate each one, because deleting it does not take it back; "+s.ws.Command("scan --history")+" lists them")
	}
	return err
}

// inspect reads what is there, and changes nothing.
func (s *setup) inspect() (err error) {
	w := s.ws
	if err := s.machine.CheckLocation(w); err != nil {
		return err
	}
	if info, err := os.Stat(w.Path); err == nil && !info.IsDir() {
		return fault.Errorf("%s is a file, not a folder", w.Path).Fix("move it away, or choose another workspace")
	}
	isUnseeded := !s.machine.Covers(w) && !disk.Exists(w.File("AGENTS.md"))
	isRuntimes := s.options.BesideRuntime && !w.Unlisted
	if isRuntimes && (isUnseeded || w.IsEmpty()) && !store.IsInitialised(w) {
		return fault.Errorf("OpenClaw is installed but has not set up %s yet, and a repository there now would cancel its onboarding", w.Path).
			Fix("run `openclaw setup` first, then this command again; on a new machine, use `openclaw ws migrate URL` instead")
	}
	if s.git, err = gitops.LoadConfig(s.machine.Host, w.File(".git")); err != nil && !disk.Absent(err) {
		return err
	}
	s.head.Ref, s.branch = gitops.BranchRef(store.DefaultBranch), s.git.Get(store.BranchKey)
	if s.repo, err = gitops.Open(w.File(".git")); errors.Is(err, gitops.ErrNoRepository) {
		return nil
	} else if err != nil {
		return err
	}
	s.repo.Progress = s.machine.Progress
	opened := store.Store{Repo: s.repo}
	head, err := opened.Head()
	switch {
	case opened.IsDamage(err) && s.branch != "": // the backup rebuilds it
		return nil
	case err != nil:
		return err
	case !head.Old.IsZero():
		s.head, s.adopted = head, s.branch == ""
	}
	return s.repo.CheckIdle()
}

func (s *setup) localBranch() string { return strings.TrimPrefix(s.head.Ref, gitops.BranchPrefix) }

// wasEnrolled reports whether this machine once set up backups in this very folder.
func (s *setup) wasEnrolled() bool {
	known := s.machine.Config.InitialisedAt(s.ws)
	return known != "" && config.SameFolder(known, s.ws.Path)
}

func (s *setup) chooseRemote() (err error) {
	if s.options.Remote != nil {
		s.address = *s.options.Remote
		return nil
	}
	url := cmp.Or(replica.URLOf(s.git), s.git.Get("remote."+s.git.Get("branch."+s.localBranch()+".remote")+".url"))
	dir := s.ws.Path
	if url == "" && !s.ws.Unlisted { // the agents share one remote
		if others := s.machine.Covered(); len(others) > 0 && !others[0].Unlisted {
			url, dir = replica.URLOf(store.OwnConfig(others[0])), others[0].Path
		}
	}
	fallback := s.machine.DefaultRemote(s.ws)
	hasLostRemote := url == "" && s.repo == nil && s.wasEnrolled()
	if hasLostRemote && !disk.Exists(fallback) {
		return fault.Errorf("%s had backups on a remote, but its .git folder, which said where, is gone", s.ws.Path).Fix("%s", machine.ReattachRemedy(s.ws))
	}
	if url == "" || url == fallback {
		url = fallback
		s.notes.Notice("the backup is kept on the same disk, in "+url+", so it will not survive the loss of this machine",
			"add a real remote with "+s.ws.Command("init --remote URL"))
	}
	s.address, err = remote.Parse(url, s.machine.Host.Home, dir)
	return err
}

// write adds the repository, its settings, the ignore block and the hook.
func (s *setup) write(ctx context.Context) error {
	if err := s.setAsideStrayFile(); err != nil {
		return err
	}
	unlock, err := store.Lock(ctx, s.ws)
	if err != nil {
		return err
	}
	defer unlock()
	if err := s.makeRepository(ctx); err != nil {
		return err
	}
	// The mark of being initialised comes last: a backup must never run without the hook and the ignore block.
	err = parallel.All(s.writeIgnoreBlock, func() error { return installHook(s.machine, s.repo, s.git, &s.notes) })
	if err != nil {
		return err
	}
	old, _ := remote.Parse(replica.URLOf(s.git), s.machine.Host.Home, s.ws.Path) // none, or unusable, is another remote
	origin := replica.Origin{URL: s.address.URL, AllowPublic: s.options.AllowPublic, Moved: old.URL != s.address.URL}
	if err := replica.PointAt(s.repo, origin, settingsFor(s.machine, s.repo, s.localBranch(), s.branch)...); err != nil {
		return err
	}
	if !s.onRemote.IsZero() {
		if err := s.repo.NoteRef(replica.TrackingPrefix+s.branch, s.onRemote); err != nil {
			return err
		}
	}
	return s.machine.Config.Edit(ctx, func() error { return s.machine.Config.NoteInitialised(s.ws) })
}

// writeIgnoreBlock leaves a .gitignore alone that has lost its saved rules: with our block in it, that would look meant.
func (s *setup) writeIgnoreBlock() error {
	opened := store.Store{Workspace: s.ws, Repo: s.repo}
	now, _ := disk.ReadOptional(s.ws.File(workspace.IgnoreFile)) // writing reports one that cannot be read
	lost := workspace.RulesLost(opened.SavedText(workspace.IgnoreFile), string(now))
	if len(lost) > 0 && !s.adopted {
		return nil
	}
	return s.ws.WriteIgnoreBlock()
}

// setAsideStrayFile makes way where a sync tool or a crash has left a file called .git.
func (s *setup) setAsideStrayFile() error {
	path := s.ws.File(".git")
	if stat, err := disk.Lstat(path); err != nil || !stat.Mode.IsRegular() {
		return nil //nolint:nilerr // nothing is in the way
	}
	aside := s.machine.PrivateFolder(s.ws) + "/git"
	if err := disk.Copy(path, aside); err != nil {
		return err
	}
	s.notes.Notice(".git was a file, and no repository; it is now "+aside, "")
	return os.Remove(path)
}

func (s *setup) makeRepository(ctx context.Context) (err error) {
	switch {
	case s.repo == nil && store.IsInitialised(s.ws):
		if err := store.MendHead(s.ws); err != nil {
			return err
		}
		s.repo, err = gitops.Open(s.ws.File(".git"))
		if err == nil {
			s.head.Ref, err = s.repo.HeadRef()
		}
	case s.repo == nil:
		s.repo, err = gitops.Init(s.ws.File(".git"), store.DefaultBranch, false)
	case s.head.Old.IsZero() && !store.IsInitialised(s.ws):
		err = s.repo.SetHeadRef(s.head.Ref)
	}
	if err != nil || s.rejoined == nil {
		return err
	}
	s.notes.Notice("these files were joined to their backup again, at "+gitops.Short(s.rejoined.stem.Hash), "")
	return s.rejoined.install(ctx, s.machine, s.repo, s.head.Ref)
}

// settingsFor returns our settings for a repository, with those that let plain `git push` and `git pull` work.
func settingsFor(m *machine.Machine, repo *gitops.Repo, local, shared string) []gitops.Pair {
	settings := []gitops.Pair{
		{Key: store.BranchKey, Value: shared},
		{Key: store.MachineKey, Value: cmp.Or(repo.Config.Get(store.MachineKey), m.NewName())},
		{Key: "branch." + local + ".remote", Value: "origin"},
		{Key: "branch." + local + ".merge", Value: gitops.BranchRef(shared)},
	}
	if local != shared {
		settings = append(settings, gitops.Pair{Key: "push.default", Value: "upstream"})
	}
	return settings
}
