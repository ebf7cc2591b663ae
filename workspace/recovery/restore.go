package recovery

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/gitops/worktree"
	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/internal/fault"
	"openclaw-ws/openclaw/internal/names"
	"openclaw-ws/openclaw/internal/text"
	"openclaw-ws/openclaw/secrets"
	"openclaw-ws/openclaw/workspace"
	"openclaw-ws/openclaw/workspace/backup"
	"openclaw-ws/openclaw/workspace/history"
	"openclaw-ws/openclaw/workspace/machine"
	"openclaw-ws/openclaw/workspace/report"
	"openclaw-ws/openclaw/workspace/restore"
	"openclaw-ws/openclaw/workspace/store"
	"openclaw-ws/openclaw/workspace/vault"
)

// RestoreOptions says what to bring back. With no Paths it is everything, and with no At the last backup.
type RestoreOptions struct {
	Paths  workspace.Selection
	At     string
	To     string // a folder to write into, leaving the workspace alone
	DryRun bool
}

// Restored is the outcome of a restore.
type Restored struct {
	*report.Result
	From string `json:"from"`
	Undo string `json:"undo,omitempty"` // the command that takes it back
}

// restorer is one run of restore.
type restorer struct {
	RestoreOptions
	session *backup.Session
	writer  *restore.Writer
	key     func() string
	outcome *Restored
}

// Restore brings files back. It saves the present state first, and history only moves forward.
func Restore(ctx context.Context, m *machine.Machine, w workspace.Workspace, options RestoreOptions) (*Restored, error) {
	// A mistyped time is wrong usage, and no failed job.
	err := m.Read(w, func(s *store.Store) error {
		_, err := history.Resolve(s, cmp.Or(options.At, "HEAD"))
		return err
	})
	if errors.Is(err, history.ErrBadTime) {
		return nil, err
	}
	restored := new(Restored)
	work := func(s *backup.Session) error {
		r := &restorer{RestoreOptions: options, session: s, writer: restore.NewWriter(m, s.Store), outcome: restored}
		r.key = sync.OnceValue(func() string { return m.VaultKeyOrAsk(s.Policy.Recipient) })
		defer r.writer.Report(s.Result)
		return r.run(ctx)
	}
	if options.DryRun || options.To != "" {
		restored.Result = backup.Look(m, w, work)
	} else {
		restored.Result = backup.Locked(ctx, m, w, work)
	}
	return restored, nil
}

func (r *restorer) run(ctx context.Context) error {
	s := r.session
	// Before the present is saved, or HEAD~1 would mean something else than the user saw.
	from, err := history.Resolve(s.Store, cmp.Or(r.At, "HEAD"))
	if err != nil {
		return err
	}
	want, err := r.choose(from)
	if err != nil {
		return err
	}
	if r.To != "" {
		return r.writeElsewhere(ctx, want)
	}
	present, err := r.savePresent(ctx)
	if err != nil {
		return err
	}
	if present.Wiped && r.At == "" && !r.DryRun {
		if want, err = r.chooseAfterWipe(present); err != nil {
			return err
		}
	}
	plan, err := r.plan(want, present)
	if err != nil {
		return err
	}
	if r.DryRun {
		for _, write := range plan.writes {
			s.Result.Written = append(s.Result.Written, report.Describe(write.Change())...)
		}
		return nil
	}
	if err := r.apply(ctx, plan, present); err != nil {
		return err
	}
	// Going back on purpose is no loss, but bringing back one file does not accept the rest of a wipe.
	s.ForgetLosses(r.Paths)
	_, err = s.Backup(ctx, backup.Options{
		Message:      "Restore " + cmp.Or(strings.Join(r.Paths.Texts(), ", "), "the workspace") + " from " + gitops.Short(want.from),
		RestoredFrom: gitops.Short(want.from), Intended: true, AcceptLoss: len(r.Paths) == 0,
	})
	return err
}

func (r *restorer) choose(from gitops.Hash) (wanted, error) {
	s := r.session
	w := s.Store.Workspace
	want, err := wantedAt(s.Store.Repo, from, r.Paths)
	if err != nil {
		return want, err
	}
	if r.At == "" && len(r.Paths) > 0 {
		rules := s.Machine.WalkOptions(w, s.Store.Git)
		isIgnored := func(name string) bool { return w.Ignores(name, rules) && !secrets.IsCredentialFile(name) }
		if want, err = want.withLost(s.Store, r.Paths, isIgnored); err != nil {
			return want, err
		}
	}
	r.outcome.From = want.from.String()
	if err := want.checkNamed(s.Store, r.Paths, r.At); err != nil {
		return want, err
	}
	return want, want.clear.CheckSafe()
}

// savePresent commits the live files, or says what a commit would hold.
func (r *restorer) savePresent(ctx context.Context) (backup.Saved, error) {
	if !r.DryRun {
		return r.session.Backup(ctx, backup.Options{Until: backup.Committed, Message: "Save the present state before a restore", Reread: len(r.Paths) == 0})
	}
	return r.session.Plan(ctx)
}

// chooseAfterWipe takes the commit just made: it has the good state, and what the agent wrote since, which must outlive the restore.
func (r *restorer) chooseAfterWipe(present backup.Saved) (wanted, error) {
	want, err := r.choose(present.Tip)
	for _, file := range present.Snapshot.Files {
		if names.IsAfterReset(file.Path) && r.Paths.Has(names.Original(file.Path)) {
			want.clear = want.clear.Apply([]gitops.Change{{Path: file.Path, New: file.Version}})
		}
	}
	return want, err
}

func (r *restorer) apply(ctx context.Context, p plan, present backup.Saved) error {
	s := r.session
	behind, err := s.Store.Behind()
	if err != nil {
		return err
	}
	if err := s.Vault.Lock(p.locked...); err != nil {
		return err
	}
	changes := make([]gitops.Change, len(p.writes))
	for i, write := range p.writes {
		changes[i] = write.Change()
	}
	_, err = r.writer.Apply(ctx, p.writes, present.Snapshot.Files.Apply(changes))
	if len(r.writer.Written) > 0 {
		r.outcome.Undo = r.undoCommand(present.Tip)
	}
	if err != nil {
		return err
	}
	for _, file := range p.opened {
		if err := s.Vault.NoteOpened(file.sealed, file.content); err != nil {
			return err
		}
	}
	if err := s.LoadPolicy(); err != nil {
		return err
	}
	return s.Store.SetBehind(slices.DeleteFunc(behind, func(file gitops.File) bool { return p.want.clear.Find(file.Path).Exists() }))
}

// undoCommand spells the way back. It names the paths, so that running it later undoes nothing else.
func (r *restorer) undoCommand(undo gitops.Hash) string {
	w := r.session.Store.Workspace
	command := w.Command("restore", append(r.Paths.Texts(), "--at", gitops.Short(undo))...)
	if r.writer.Copies != "" {
		command += " and then `cp -R " + text.ShellQuote(r.writer.Copies+"/.") + " " + text.ShellQuote(w.Path) + "`"
	}
	return command
}

func (r *restorer) writeElsewhere(ctx context.Context, want wanted) error {
	s, tree := r.session, worktree.At(r.To, r.session.Store.Git)
	opened := map[string][]byte{}
	for _, file := range want.sealed {
		if content, ok := r.open(file); ok {
			opened[file.Path] = content
		}
	}
	isOpened := func(file gitops.File) bool { return opened[file.Path] != nil }
	clear := slices.DeleteFunc(slices.Clone(want.clear), isOpened)
	sealed := slices.DeleteFunc(slices.Clone(want.sealed), func(file gitops.File) bool { return !isOpened(file) })
	for _, file := range slices.Concat(clear, sealed) {
		if disk.Exists(r.To+"/"+file.Path) || tree.Obstacle(file.Path) != "" {
			return fault.Errorf("%s already has %s", r.To, file.Path).Fix("give --to an empty or new folder")
		}
		s.Result.Written = append(s.Result.Written, report.Change{Path: file.Path, Kind: report.Added})
	}
	if r.DryRun {
		return nil
	}
	skipped, err := restore.Populate(ctx, tree, s.Store.Repo, clear, nil)
	s.Result.Add(skipped)
	if err != nil {
		return err
	}
	for _, file := range sealed {
		body := worktree.Body{Mode: file.Mode, Fill: disk.Bytes(opened[file.Path]), Private: true}
		if err := tree.Replace(gitops.File{Path: file.Path}, body); err != nil {
			return err
		}
	}
	return nil
}

// open decrypts a wanted file, or tells the user why it was not restored.
func (r *restorer) open(sealed gitops.File) ([]byte, bool) {
	content, err := vault.Decrypt(r.session.Store.Repo, r.key(), sealed.Hash)
	if err != nil {
		r.session.Result.Warn("the wanted version of "+sealed.Path+" is in the vault, and was not restored: "+err.Error(),
			"run this again with the recovery key in "+machine.VaultKeyVariable)
	}
	return append([]byte{}, content...), err == nil
}
