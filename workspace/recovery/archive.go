package recovery

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"sync"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/internal/fault"
	"openclaw-ws/openclaw/internal/host"
	"openclaw-ws/openclaw/secrets"
	"openclaw-ws/openclaw/secrets/cipher"
	"openclaw-ws/openclaw/workspace"
	"openclaw-ws/openclaw/workspace/archive"
	"openclaw-ws/openclaw/workspace/machine"
	"openclaw-ws/openclaw/workspace/report"
	"openclaw-ws/openclaw/workspace/restore"
	"openclaw-ws/openclaw/workspace/snapshot"
	"openclaw-ws/openclaw/workspace/store"
	"openclaw-ws/openclaw/workspace/vault"
)

// Archived is an archive that was written or unpacked.
type Archived struct {
	File     string        `json:"file"`
	Path     string        `json:"path"` // of the workspace
	Files    int           `json:"files"`
	Held     []report.Held `json:"held"`
	SetAside string        `json:"set_aside,omitempty"`
	// Lacking are the files that the workspace had, and the archive that replaced it does not.
	Lacking []string `json:"lacking,omitempty"`
}

// CreateArchive writes a snapshot of the workspace to a new tar.gz. An encrypted one also has the files that a backup would hold for a secret.
func CreateArchive(ctx context.Context, m *machine.Machine, w workspace.Workspace, file string, encrypt bool) (*Archived, error) {
	exists := fault.Errorf("%s already exists", file).Fix("choose another name with -o")
	if disk.Exists(file) {
		return nil, exists
	}
	if err := m.CheckLocation(w); err != nil {
		return nil, err
	}
	policy, err := w.Policy()
	if err != nil {
		return nil, err
	}
	recipient := cmp.Or(policy.Recipient, cipher.RecipientOf(m.Host.Getenv(machine.VaultKeyVariable)))
	if encrypt && recipient == "" {
		return nil, fault.Errorf("there is no key to encrypt to").Fix("make one with %s, or put an age key in %s", w.Command("vault enable"), machine.VaultKeyVariable)
	}
	made := &Archived{File: file, Path: w.Path}
	err = m.WithAnySource(w, func(source snapshot.Source, base gitops.Hash) error {
		source.MaxSize = math.MaxInt64
		fill := func(out io.Writer) error { return made.write(ctx, out, source, base) }
		if !encrypt {
			return disk.WriteNew(file, 0o600, fill)
		}
		if err := keepOut(source, file); err != nil {
			return err
		}
		source.Scanner = nil
		return disk.WriteNew(file, 0o600, func(out io.Writer) error { return cipher.Seal(out, recipient, fill) })
	})
	if errors.Is(err, fs.ErrExist) {
		err = exists
	}
	return made, err
}

// keepOut excludes an encrypted archive that is written into the workspace, or each later one would hold it. A plain one is known by its content.
func keepOut(source snapshot.Source, file string) error {
	w := source.Workspace
	name, inside := host.Within(host.RealPath(w.Path), host.RealPath(file))
	if !inside || w.Ignores(name, source.Walk) {
		return nil
	}
	return w.Choose(workspace.PathTarget(name), false, source.Walk)
}

func (a *Archived) write(ctx context.Context, out io.Writer, source snapshot.Source, base gitops.Hash) error {
	w, writer := source.Workspace, archive.NewWriter(out)
	var mu sync.Mutex
	add := func(name string, content *gitops.Content) error {
		var link []byte
		if content.Mode == gitops.Symlink {
			link, _ = content.Bytes() // a link is small
		}
		mu.Lock()
		defer mu.Unlock()
		a.Files++
		return writer.Add(name, content.Stat, string(link), content.Copy)
	}
	live, err := snapshot.Take(ctx, source, snapshot.Options{Base: base, Sink: add, Whole: true})
	if err != nil {
		return errors.Join(err, writer.Close())
	}
	if source.Scanner == nil {
		for _, name := range vault.Credentials(live, w) {
			content, err := gitops.ReadContent(w.File(name), disk.Stat{})
			if err != nil {
				live.Held = append(live.Held, snapshot.Unreadable(w, name, disk.Reason(err)))
				continue
			}
			err = add(name, content)
			content.Close()
			if err != nil {
				return errors.Join(err, writer.Close())
			}
		}
	}
	for _, dir := range live.EmptyDirs {
		if stat, statErr := disk.Lstat(w.File(dir)); statErr == nil && secrets.Mask("", dir) == dir {
			err = errors.Join(err, writer.Add(dir, stat, "", nil))
		}
	}
	a.Held = live.HeldFiles()
	return errors.Join(err, writer.Close())
}

// RestoreArchive unpacks an archive in the workspace's place, and sets aside what is there.
func RestoreArchive(ctx context.Context, m *machine.Machine, w workspace.Workspace, file string, maxSize int64) (*Archived, error) {
	if err := m.CheckLocation(w); err != nil {
		return nil, err
	}
	opened, err := os.Open(file)
	if err != nil {
		return nil, fault.Errorf("%w", err).Fix("give the path of a tar.gz archive")
	}
	defer opened.Close()
	buffered := bufio.NewReaderSize(opened, 128<<10)
	var in io.Reader = buffered
	if start, _ := buffered.Peek(len(cipher.Magic)); string(start) == cipher.Magic {
		policy, _ := w.Policy() // it only says which key to look for
		if in, err = cipher.Open(buffered, m.VaultKeyOrAsk(policy.Recipient)); err != nil {
			return nil, err
		}
	}
	staging, err := restore.Stage(ctx, w, m.Host.DataDir())
	if err != nil {
		return nil, err
	}
	defer staging.Close()
	result := &Archived{File: file, Path: w.Path, Held: []report.Held{}}
	if result.Files, err = archive.Extract(ctx, in, staging.Path, maxSize); err != nil {
		return nil, err
	}
	isInitialised := store.IsInitialised(w)
	if isInitialised {
		if err := keepSetup(w, staging.Workspace); err != nil {
			return nil, err
		}
	}
	result.Lacking = lacking(ctx, m, w, staging.Workspace)
	if result.SetAside, err = staging.Publish(ctx, m.Inner(w)); err == nil && isInitialised {
		err = disk.Rename(filepath.Join(result.SetAside, ".git"), w.File(".git"))
	}
	return result, err
}

// keepSetup lets backups go on as they were set up: with their repository, their policy, and the rules that keep files out.
func keepSetup(present, staged workspace.Workspace) error {
	for _, name := range []string{workspace.IgnoreFile, workspace.PolicyFile, workspace.ChoicesFile} {
		if !disk.Exists(present.File(name)) {
			continue
		}
		if err := os.RemoveAll(staged.File(name)); err != nil {
			return err
		}
		if err := disk.Copy(present.File(name), staged.File(name)); err != nil {
			return err
		}
	}
	return os.RemoveAll(staged.File(".git"))
}

func lacking(ctx context.Context, m *machine.Machine, present, staged workspace.Workspace) (names []string) {
	_ = m.WithAnySource(present, func(source snapshot.Source, base gitops.Hash) error { // there may be no workspace yet
		listing, err := snapshot.List(ctx, source, base)
		if err != nil {
			return err
		}
		for _, file := range listing.Files {
			if !disk.Exists(staged.File(file.Path)) {
				names = append(names, secrets.Mask("", file.Path))
			}
		}
		return nil
	})
	return names
}
