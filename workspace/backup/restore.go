package backup

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"sync"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/internal/fault"
	"openclaw-ws/openclaw/internal/text"
	"openclaw-ws/openclaw/workspace"
)

const restoreSubject = "Restore "

// RestoreOptions says what to bring back. With no Paths it is everything, and with no At the last backup.
type RestoreOptions struct {
	Paths  []string
	At     string
	To     string // a folder to write into, leaving the workspace alone
	DryRun bool
}

// Restored is the outcome of a restore.
type Restored struct {
	*Result
	From string `json:"from"`
	Undo string `json:"undo,omitempty"` // the command that takes it back
}

// Restore brings files back. It saves the present state first, and history only moves forward.
func (m *Machine) Restore(ctx context.Context, w workspace.Workspace, options RestoreOptions) (*Restored, error) {
	// A mistyped time is wrong usage, and no failed job.
	err := m.read(w, func(j *job) error {
		_, err := j.resolve(cmp.Or(options.At, "HEAD"))
		return err
	})
	if errors.Is(err, ErrBadTime) {
		return nil, err
	}
	restored := &Restored{Result: newResult(w)}
	work := func(j *job) error {
		restored.Result = j.Result
		r := &restorer{job: j, RestoreOptions: options, outcome: restored}
		r.key = sync.OnceValue(func() string { return m.vaultKey(j.policy.Recipient, true) })
		return r.restore(ctx)
	}
	if options.DryRun || options.To != "" {
		err := m.read(w, work)
		restored.Error = fault.Describe(err)
	} else {
		restored.Result = m.run(ctx, w, work)
	}
	return restored, nil
}

type restorer struct {
	*job
	RestoreOptions
	outcome *Restored

	wanted gitops.Files
	sealed gitops.Files // the vault's files for the wanted paths
	key    func() string
}

func (r *restorer) restore(ctx context.Context) error {
	// Before the present is saved, or HEAD~1 would mean something else than the user saw.
	from, err := r.resolve(cmp.Or(r.At, "HEAD"))
	if err != nil {
		return err
	}
	r.outcome.From = from.String()
	if err := r.choose(from); err != nil {
		return err
	}
	if r.To != "" {
		return r.writeElsewhere(ctx)
	}
	present, undo, err := r.savePresent(ctx)
	if err != nil {
		return err
	}
	writes, err := r.plan(present)
	if err != nil || r.DryRun {
		for _, w := range writes {
			r.Written = append(r.Written, describe([]gitops.Change{{Path: w.seen.Path, Old: w.seen.Version, New: w.version}})...)
		}
		return cmp.Or(err, r.unsealWanted(r.ws.Path))
	}
	behind, err := r.behindFiles()
	if err != nil {
		return err
	}
	_, err = r.writeLive(ctx, writes)
	if err = cmp.Or(err, r.unsealWanted(r.ws.Path)); len(r.Written) > 0 {
		r.outcome.Undo = r.undoCommand(undo)
	}
	if err != nil {
		return err
	}
	if err := r.setBehind(slices.DeleteFunc(behind, func(f gitops.File) bool { return r.wanted.Find(f.Path).Exists() })); err != nil {
		return err
	}
	// Going back on purpose is no loss, but bringing back one file does not accept the rest of a wipe.
	accept := !r.journal.Wiped || len(r.Paths) == 0
	kept := slices.DeleteFunc(r.journal.Losses, func(loss Loss) bool { return r.covers(loss.Path) })
	r.Warnings, r.Losses = slices.DeleteFunc(r.Warnings, func(p fault.Problem) bool {
		return strings.HasPrefix(p.Message, wipeMessage) || p.Message == lostRulesMessage
	}), nil
	err = r.backup(ctx, Options{Message: restoreSubject + cmp.Or(strings.Join(r.Paths, ", "), "the workspace") + " from " + gitops.Short(from), AcceptLoss: accept})
	r.journal.Losses = kept
	return err
}

func (r *restorer) covers(name string) bool { return selects(r.Paths, name) }

// selects reports whether name lies in one of the paths. No paths select everything.
func selects(paths []string, name string) bool {
	return len(paths) == 0 || slices.ContainsFunc(paths, func(dir string) bool { return within(name, dir) })
}

// choose finds the wanted versions. With no time given, a deleted path comes back as it last was.
func (r *restorer) choose(from gitops.Hash) error {
	files, err := r.filesIn(from, r.Paths...)
	if err != nil {
		return err
	}
	r.wanted = slices.DeleteFunc(slices.Clone(files), func(file gitops.File) bool { return !r.covers(file.Path) })
	r.sealed = slices.DeleteFunc(slices.Clone(files.Under(workspace.VaultDir)), func(file gitops.File) bool {
		name, ok := plainPath(file.Path)
		return !ok || !r.covers(name)
	})
	for _, name := range r.Paths {
		isThere := func(file gitops.File) bool { return within(file.Path, name) || isSealedWithin(file.Path, name) }
		if !slices.ContainsFunc(slices.Concat(r.wanted, r.sealed), isThere) {
			if err := r.chooseLast(from, name); err != nil {
				return err
			}
		}
	}
	r.sealed.Sort()
	r.wanted.Sort()
	r.wanted = slices.CompactFunc(r.wanted, func(a, b gitops.File) bool { return a.Path == b.Path })
	// Where the vault has a file, the version in the clear is an older one, and better only than nothing.
	r.wanted = slices.DeleteFunc(r.wanted, func(file gitops.File) bool {
		return r.sealed.Find(sealedPath(file.Path)).Exists() && (r.key() != "" || r.To == "" && disk.Exists(r.ws.File(file.Path)))
	})
	return r.wanted.CheckSafe()
}

// filesIn lists a commit's files in some paths, or all of them, and its vault.
func (r *restorer) filesIn(commit gitops.Hash, paths ...string) (gitops.Files, error) {
	if len(paths) > 0 {
		paths = append(slices.Clip(paths), workspace.VaultDir)
	}
	tree, treeErr := r.repo.TreeOf(commit)
	changes, err := r.repo.DiffWithin(gitops.Hash{}, tree, paths)
	return gitops.Files{}.Apply(changes), cmp.Or(treeErr, err)
}

func isSealedWithin(path, dir string) bool {
	name, ok := plainPath(path)
	return ok && within(name, dir)
}

func (r *restorer) chooseLast(from gitops.Hash, name string) error {
	if r.At != "" {
		// Going back to just before a restore takes away what that restore brought.
		for commit, err := range r.repo.History(gitops.HeadOf(r.ws.Path)) {
			if err != nil || commit.Parent() == from && strings.HasPrefix(commit.Subject(), restoreSubject) {
				return err
			} else if commit.Hash == from {
				break
			}
		}
		return fault.Errorf("%s is not in the backup at %s", name, r.At).Fix("%s shows when it was there", r.command("log", name))
	}
	for commit, err := range r.repo.History(from) {
		if err != nil {
			return err
		}
		version, err := r.repo.Lookup(commit.Tree, name)
		if err != nil {
			return err
		}
		if sealed, _ := r.repo.Lookup(commit.Tree, sealedPath(name)); sealed.Exists() { // the same trees were just read
			r.sealed = append(r.sealed, gitops.File{Path: sealedPath(name), Version: sealed})
			return nil
		} else if !version.Exists() {
			continue
		}
		files, err := r.filesIn(commit.Hash, name)
		r.outcome.From = commit.Hash.String()
		r.wanted = append(r.wanted, slices.DeleteFunc(files, func(file gitops.File) bool { return !within(file.Path, name) })...)
		return err
	}
	return fault.Errorf("no backup has %s", name).Fix("check the spelling; paths are relative to the workspace")
}

// unsealWanted decrypts the wanted files that the vault has, into root.
func (r *restorer) unsealWanted(root string) error {
	known := r.readSeals()
	for _, file := range r.sealed {
		name, _ := plainPath(file.Path)
		live, err := gitops.Live(root, name)
		if err != nil {
			return err
		} else if known[name].Cipher == file.Hash.String() && known[name].Plain == live.Hash.String() {
			continue
		} else if r.key() == "" {
			r.warn("the wanted version of "+name+" is in the vault, and was not restored", "run this again with the recovery key in OPENCLAW_WS_VAULT_KEY")
			continue
		}
		plain, err := r.decrypt(r.key(), file.Hash)
		if err == nil && r.DryRun && gitops.HashBlob(plain) != live.Hash {
			r.Written = append(r.Written, FileChange{name, Modified})
		} else if err == nil {
			err = r.writePlain(root, live, plain)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// savePresent commits the live files, and returns what that commit holds.
func (r *restorer) savePresent(ctx context.Context) (gitops.Files, gitops.Hash, error) {
	if r.DryRun {
		p, err := r.job.plan(ctx, Options{}, nil)
		if r.Warnings = nil; err != nil {
			return nil, gitops.Hash{}, err
		}
		return p.files, gitops.Hash{}, nil
	}
	tip, err := r.save(ctx, Options{Message: "Save the present state before a restore"})
	if err != nil {
		return nil, tip, err
	}
	if !r.journal.Wiped || r.At != "" {
		files, err := r.filesIn(tip, r.Paths...)
		return files, tip, err
	}
	files, err := r.filesIn(tip)
	if err != nil {
		return nil, tip, err
	}
	// This commit has the good state, and what the agent wrote since the wipe, which must outlive the restore.
	err = r.choose(tip)
	for _, file := range files {
		if name, ok := strings.CutSuffix(file.Path, resetSuffix); ok && r.covers(name+".md") {
			r.wanted = r.wanted.Apply([]gitops.Change{{Path: file.Path, New: file.Version}})
		}
	}
	return files, tip, err
}

// plan lists the writes. Only a restore to a given time removes files, and only those that are saved.
func (r *restorer) plan(present gitops.Files) ([]write, error) {
	targets := slices.Clone(r.wanted)
	for _, file := range present {
		if r.At != "" && r.covers(file.Path) && !r.wanted.Find(file.Path).Exists() && !r.sealed.Find(sealedPath(file.Path)).Exists() {
			targets = append(targets, gitops.File{Path: file.Path})
		}
	}
	// The reset that wiped the workspace also brought the file that would restart onboarding.
	reseeded := r.journal.Wiped && len(r.Paths) == 0 && !r.wanted.Find(workspace.OnboardingFile).Exists()
	if reseeded {
		targets = append(targets, gitops.File{Path: workspace.OnboardingFile})
	}
	var writes []write
	for _, target := range targets {
		seen, err := gitops.Live(r.ws.Path, target.Path)
		if err != nil {
			return nil, err
		}
		// Today's rules, allowances and vault stay unless they are asked for, or lost.
		isOwn := target.Path == workspace.IgnoreFile || target.Path == workspace.PolicyFile || workspace.IsVaultPath(target.Path)
		if isOwn && !slices.Contains(r.Paths, target.Path) && (seen.Exists() || !r.journal.Wiped && r.At != "") {
			continue
		}
		unsaved := seen.Hash != present.Find(target.Path).Hash
		same := seen.Hash == target.Hash && (!seen.Exists() || r.modeFor(target.Mode, seen.Mode) == target.Mode)
		if !same && target.Mode != gitops.Submodule && (target.Exists() || !unsaved || reseeded && target.Path == workspace.OnboardingFile) {
			writes = append(writes, write{seen, target.Version, unsaved})
		}
	}
	return writes, nil
}

// undoCommand spells the way back. It names the paths, so that running it later undoes nothing else.
func (r *restorer) undoCommand(undo gitops.Hash) string {
	command := r.command("restore", append(slices.Clone(r.Paths), "--at", gitops.Short(undo))...)
	if r.copies != "" {
		command += " and then `cp -R " + text.ShellQuote(r.copies+"/.") + " " + text.ShellQuote(r.ws.Path) + "`"
	}
	return command
}

func (r *restorer) writeElsewhere(ctx context.Context) error {
	for _, file := range r.wanted {
		if seen, err := gitops.Live(r.To, file.Path); err != nil || seen.Exists() || gitops.Obstacle(r.To, file.Path) != "" {
			return cmp.Or(err, fault.Errorf("%s already has %s", r.To, file.Path).Fix("give --to an empty or new folder"))
		}
	}
	if r.Written = describe(gitops.Files{}.Compare(r.wanted)); r.DryRun {
		return r.unsealWanted(r.To)
	}
	if err := os.MkdirAll(r.To, 0o700); err != nil {
		return err
	}
	skipped, err := r.repo.Checkout(ctx, r.To, r.wanted, nil)
	for _, file := range skipped {
		r.warn(file.Path+" could not be written: "+file.Reason, "")
	}
	return cmp.Or(err, r.unsealWanted(r.To))
}
