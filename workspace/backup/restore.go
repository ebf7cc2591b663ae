package backup

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/internal/fault"
	"openclaw-ws/openclaw/workspace"
)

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
	sealed gitops.Files // wanted files that only the vault has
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
		return err
	}
	behind, err := r.behindFiles()
	if err != nil {
		return err
	}
	_, err = r.writeLive(ctx, writes)
	if err = cmp.Or(err, r.unsealWanted()); len(r.Written) > 0 {
		r.outcome.Undo = r.undoCommand(present, undo)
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
	r.Warnings, r.Losses = slices.DeleteFunc(r.Warnings, func(p fault.Problem) bool { return strings.HasPrefix(p.Message, wipeMessage) }), nil
	err = r.backup(ctx, Options{Message: "Restore " + cmp.Or(strings.Join(r.Paths, ", "), "the workspace") + " from " + gitops.Short(from), AcceptLoss: accept})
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
	files, err := r.repo.Files(from)
	if err != nil {
		return err
	}
	r.wanted = slices.DeleteFunc(slices.Clone(files), func(file gitops.File) bool { return !r.covers(file.Path) })
	for _, name := range r.Paths {
		if sealed := files.Find(sealedPath(name)); sealed.Exists() && r.To == "" && r.vaultKey(r.policy.Recipient, false) != "" {
			r.sealed = append(r.sealed, sealed)
			r.wanted = slices.DeleteFunc(r.wanted, func(file gitops.File) bool { return file.Path == name })
		} else if !slices.ContainsFunc(r.wanted, func(file gitops.File) bool { return within(file.Path, name) }) {
			if err := r.chooseLast(from, name); err != nil {
				return err
			}
		}
	}
	r.wanted.Sort()
	r.wanted = slices.CompactFunc(r.wanted, func(a, b gitops.File) bool { return a.Path == b.Path })
	return r.wanted.CheckSafe()
}

func (r *restorer) chooseLast(from gitops.Hash, name string) error {
	if r.At != "" {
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
		if sealed, _ := r.repo.Lookup(commit.Tree, sealedPath(name)); sealed.Exists() && !version.Exists() && r.To == "" { // the same trees were just read
			r.sealed = append(r.sealed, gitops.File{Path: sealedPath(name), Version: sealed})
			return nil
		} else if !version.Exists() {
			continue
		}
		files, err := r.repo.Files(commit.Hash)
		r.outcome.From = commit.Hash.String()
		r.wanted = append(r.wanted, slices.DeleteFunc(files, func(file gitops.File) bool { return !within(file.Path, name) })...)
		return err
	}
	return fault.Errorf("no backup has %s", name).Fix("check the spelling; paths are relative to the workspace")
}

func (r *restorer) unsealWanted() error {
	for _, file := range r.sealed {
		name, _ := plainPath(file.Path)
		data, err := r.repo.Blob(file.Hash)
		if err == nil {
			_, err = r.unseal(r.vaultKey(r.policy.Recipient, true), name, data)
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
	files, err := r.repo.Files(tip)
	if r.journal.Wiped && r.At == "" { // what the agent wrote since the wipe must outlive the restore
		for _, file := range files {
			if strings.HasSuffix(file.Path, resetSuffix) && r.covers(strings.TrimSuffix(file.Path, resetSuffix)+".md") {
				r.wanted = r.wanted.Apply([]gitops.Change{{Path: file.Path, New: file.Version}})
			}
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
		if !same && target.Mode != gitops.Submodule && (target.Exists() || !unsaved) {
			writes = append(writes, write{seen, target.Version, unsaved})
		}
	}
	return writes, nil
}

func (r *restorer) undoCommand(present gitops.Files, undo gitops.Hash) string {
	args := []string{"--at", gitops.Short(undo)}
	if !slices.ContainsFunc(r.Paths, func(name string) bool { return !present.Find(name).Exists() && len(present.Under(name)) == 0 }) {
		args = slices.Concat(r.Paths, args)
	}
	return r.command("restore", args...)
}

func (r *restorer) writeElsewhere(ctx context.Context) error {
	for _, file := range r.wanted {
		if seen, err := gitops.Live(r.To, file.Path); err != nil || seen.Exists() || gitops.Obstacle(r.To, file.Path) != "" {
			return cmp.Or(err, fault.Errorf("%s already has %s", r.To, file.Path).Fix("give --to an empty or new folder"))
		}
	}
	if r.Written = describe(gitops.Files{}.Compare(r.wanted)); r.DryRun {
		return nil
	}
	if err := os.MkdirAll(r.To, 0o700); err != nil {
		return err
	}
	skipped, err := r.repo.Checkout(ctx, r.To, r.wanted, nil)
	for _, file := range skipped {
		r.warn(file.Path+" could not be written: "+file.Reason, "")
	}
	return err
}
