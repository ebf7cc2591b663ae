package backup

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/internal/fault"
	"openclaw-ws/openclaw/internal/parallel"
	"openclaw-ws/openclaw/secrets"
	"openclaw-ws/openclaw/secrets/vault"
	"openclaw-ws/openclaw/workspace"
	"openclaw-ws/openclaw/workspace/archive"
)

// Archived is an archive that was written or unpacked.
type Archived struct {
	File     string `json:"file"`
	Path     string `json:"path"` // of the workspace
	Files    int    `json:"files"`
	Held     []Held `json:"held"`
	SetAside string `json:"set_aside,omitempty"`
	// Lacking are the files that the workspace had, and the archive that replaced it does not.
	Lacking []string `json:"lacking,omitempty"`
}

// CreateArchive writes the workspace to a new tar.gz, under a backup's rules and scan. An
// encrypted one also has the files that a backup would hold for a secret.
func (m *Machine) CreateArchive(ctx context.Context, w workspace.Workspace, file string, encrypt bool) (*Archived, error) {
	exists := fault.Errorf("%s already exists", file).Fix("choose another name with -o")
	if disk.Exists(file) {
		return nil, exists
	}
	policy, err := w.Policy()
	if err := cmp.Or(err, m.CheckLocation(w)); err != nil {
		return nil, err
	}
	recipient := cmp.Or(policy.Recipient, vault.RecipientOf(m.Host.Getenv("OPENCLAW_WS_VAULT_KEY")))
	if encrypt && recipient == "" {
		return nil, fault.Errorf("there is no key to encrypt to").Fix("make one with %s, or put an age key in OPENCLAW_WS_VAULT_KEY", Command(w, "vault enable"))
	}
	listing, err := m.listLive(ctx, w)
	if err != nil {
		return nil, err
	}
	a := &archiver{Machine: m, ws: w, listing: listing, result: &Archived{File: file, Path: w.Path, Held: []Held{}}}
	fill := func(out io.Writer) error { return a.write(ctx, out) }
	if !encrypt {
		a.scanner = m.scanner(policy)
		err = disk.WriteNew(file, 0o600, fill)
	} else {
		for _, ignored := range listing.Ignored {
			if stat, _ := disk.Lstat(w.File(ignored.Path)); stat.Mode.IsRegular() && secrets.IsCredentialFile(ignored.Path) {
				a.extra = append(a.extra, workspace.File{Path: ignored.Path, Stat: stat})
			}
		}
		err = disk.WriteNew(file, 0o600, func(out io.Writer) error { return vault.Seal(out, recipient, fill) })
	}
	if errors.Is(err, fs.ErrExist) {
		err = exists
	}
	slices.SortFunc(a.result.Held, func(a, b Held) int { return strings.Compare(a.Path, b.Path) })
	return a.result, err
}

type archiver struct {
	*Machine
	ws      workspace.Workspace
	listing *workspace.Listing
	extra   []workspace.File
	scanner *secrets.Scanner // nil if the archive is encrypted

	mu     sync.Mutex
	out    *archive.Writer
	result *Archived
}

func (a *archiver) write(ctx context.Context, out io.Writer) error {
	a.out = archive.NewWriter(out)
	for _, unread := range a.listing.Unread {
		a.result.Held = append(a.result.Held, *unreadable(a.ws, unread.Path, unread.Reason))
	}
	for _, dir := range a.listing.EmptyDirs {
		if stat, err := disk.Lstat(a.ws.File(dir)); err == nil && secrets.Mask("", dir) == dir {
			if err := a.out.Add(dir, stat, "", nil); err != nil {
				return err
			}
		}
	}
	files := slices.Concat(a.listing.Files, a.extra)
	err := parallel.Each(ctx, len(files), func(i int) error {
		a.Progress("Archiving", i+1, len(files))
		return a.add(files[i], i < len(a.listing.Files))
	})
	return errors.Join(err, a.out.Close())
}

func (a *archiver) add(file workspace.File, listed bool) error {
	content, err := gitops.ReadContent(a.ws.File(file.Path), file.Stat)
	var findings []secrets.Finding
	var transcript bool
	if err == nil {
		defer content.Close()
		if listed {
			transcript = file.IsTranscript(content.Reader())
		}
	}
	if err == nil && !transcript && a.scanner != nil {
		findings, err = a.scanner.File(file.Path, content.Copy)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	switch {
	case transcript || disk.Absent(err):
	case err != nil:
		a.result.Held = append(a.result.Held, *unreadable(a.ws, file.Path, disk.Reason(err)))
	case len(findings) > 0:
		a.result.Held = append(a.result.Held, *heldFor(a.ws, file.Path, findings))
	default:
		var link []byte
		if content.Mode == gitops.Symlink {
			link, _ = content.Bytes() // a link is small
		}
		a.result.Files++
		return a.out.Add(file.Path, content.Stat, string(link), content.Copy)
	}
	return nil
}

// RestoreArchive unpacks an archive in the workspace's place, and sets aside what is there.
func (m *Machine) RestoreArchive(ctx context.Context, w workspace.Workspace, file string, maxSize int64) (*Archived, error) {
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
	if start, _ := buffered.Peek(len(vault.Magic)); string(start) == vault.Magic {
		policy, _ := w.Policy() // it only says which key to look for
		if in, err = vault.Open(buffered, m.vaultKey(policy.Recipient, true)); err != nil {
			return nil, err
		}
	}
	staging, err := w.Stage(ctx, m.Host.DataDir())
	if err != nil {
		return nil, err
	}
	defer staging.Close()
	result := &Archived{File: file, Path: w.Path, Held: []Held{}}
	if result.Files, err = archive.Extract(ctx, in, staging.Path, maxSize); err != nil {
		return nil, err
	}
	// Backups go on as they were set up: with their repository, their policy, and the rules that keep files out.
	initialised := IsInitialised(w)
	for _, name := range []string{workspace.IgnoreFile, workspace.PolicyFile} {
		if initialised && disk.Exists(w.File(name)) {
			err = cmp.Or(err, os.RemoveAll(staging.File(name)), disk.Copy(w.File(name), staging.File(name)))
		}
	}
	if initialised {
		err = cmp.Or(err, os.RemoveAll(staging.File(".git")))
	}
	if err != nil {
		return nil, err
	}
	if old, err := m.listLive(ctx, w); err == nil { // there may be no workspace yet
		for _, file := range old.Files {
			if !disk.Exists(staging.File(file.Path)) {
				result.Lacking = append(result.Lacking, secrets.Mask("", file.Path))
			}
		}
	}
	if result.SetAside, err = m.publish(ctx, w, staging); err == nil && initialised {
		err = disk.Rename(filepath.Join(result.SetAside, ".git"), w.File(".git"))
	}
	return result, err
}
