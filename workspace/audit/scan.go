package audit

import (
	"context"
	"errors"
	"io"
	"os"
	"path"
	"path/filepath"
	"sync"
	"sync/atomic"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/internal/fault"
	"openclaw-ws/openclaw/internal/host"
	"openclaw-ws/openclaw/internal/parallel"
	"openclaw-ws/openclaw/secrets"
	"openclaw-ws/openclaw/workspace"
	"openclaw-ws/openclaw/workspace/machine"
	"openclaw-ws/openclaw/workspace/snapshot"
	"openclaw-ws/openclaw/workspace/store"
)

// Scan is what a scan found.
type Scan struct {
	Findings []Finding            `json:"findings"`
	Unread   []workspace.Omission `json:"unread"`
	Files    int                  `json:"files"`
}

func newScan(findings []Finding) *Scan {
	return &Scan{Findings: append([]Finding{}, findings...), Unread: []workspace.Omission{}}
}

// Workspace scans every file that a backup would take.
func Workspace(ctx context.Context, m *machine.Machine, w workspace.Workspace) (scan *Scan, _ error) {
	err := m.WithAnySource(w, func(source snapshot.Source, base gitops.Hash) (err error) {
		scan, err = Source(ctx, source, base)
		return err
	})
	return scan, err
}

// Source is Workspace for a source at hand.
func Source(ctx context.Context, source snapshot.Source, base gitops.Hash) (*Scan, error) {
	listing, err := snapshot.List(ctx, source, base)
	if err != nil {
		return nil, err
	}
	return scanLive(ctx, source, listing, true)
}

// Paths scans files and folders, ignored or not. A path inside a workspace is named and judged as a backup would.
func Paths(ctx context.Context, m *machine.Machine, chosen workspace.Workspace, paths []string) (*Scan, error) {
	total := newScan(nil)
	for _, given := range paths {
		target := host.RealPath(host.Expand(m.Host.Home, given))
		info, err := os.Stat(target)
		if err != nil {
			return nil, fault.Errorf("cannot scan %s: %s", given, disk.Reason(err)).Fix("check the path")
		}
		place := locate(append(m.Config.Workspaces(), chosen), given, target, info.IsDir())
		scan, err := scanPath(ctx, m, place.root, place.name, info.IsDir())
		if err != nil {
			return nil, err
		}
		for _, finding := range scan.Findings {
			finding.Path = path.Join(place.shown, finding.Path)
			total.Findings = append(total.Findings, finding)
		}
		total.Unread, total.Files = append(total.Unread, scan.Unread...), total.Files+scan.Files
	}
	return total, nil
}

func scanPath(ctx context.Context, m *machine.Machine, root workspace.Workspace, name string, isDir bool) (*Scan, error) {
	policy, err := root.Policy()
	if err != nil {
		return nil, err
	}
	listing := &workspace.Listing{Files: []workspace.File{{Path: name}}}
	if isDir {
		if listing, err = everything(ctx, root.File(name)); err != nil {
			return nil, err
		}
		for i := range listing.Files {
			listing.Files[i].Path = path.Join(name, listing.Files[i].Path)
		}
	}
	return scanLive(ctx, snapshot.Source{Workspace: root, Scanner: m.Scanner(policy), Progress: m.Progress}, listing, false)
}

func everything(ctx context.Context, dir string) (*workspace.Listing, error) {
	return workspace.Workspace{Path: dir}.Walk(ctx, workspace.WalkOptions{Saved: func(string, bool) bool { return true }})
}

// place is a path as the folder that it is judged in, and its name there.
type place struct {
	root  workspace.Workspace
	name  string
	shown string // what goes before a finding's path
}

// locate places a path in the innermost workspace that holds it, or else by itself.
func locate(workspaces []workspace.Workspace, given, target string, isDir bool) place {
	found := place{workspace.Workspace{Path: target}, ".", filepath.ToSlash(given)}
	if !isDir {
		found = place{workspace.Workspace{Path: filepath.Dir(target)}, filepath.Base(target), path.Dir(found.shown)}
	}
	for _, w := range workspaces {
		if inner, inside := host.Within(host.RealPath(w.Path), target); inside && (found.shown != "" || len(inner) < len(found.name)) {
			found = place{root: w, name: inner}
		}
	}
	return found
}

func scanLive(ctx context.Context, source snapshot.Source, listing *workspace.Listing, asBackup bool) (*Scan, error) {
	found, unread := make([][]secrets.Finding, len(listing.Files)), make([]error, len(listing.Files))
	var done atomic.Int64
	err := parallel.Each(ctx, len(listing.Files), func(i int) error {
		source.Progress("Scanning", int(done.Add(1)), len(listing.Files))
		file := listing.Files[i]
		found[i], unread[i] = source.Scanner.File(file.Path, copyLive(source.Workspace.File(file.Path), file.Stat))
		if len(found[i]) > 0 && asBackup && isTranscript(source.Workspace, file) {
			found[i] = nil
		}
		return nil
	})
	scan := newScan(nil)
	scan.Files, scan.Unread = len(listing.Files), append(scan.Unread, listing.Unread...)
	for i, file := range listing.Files {
		for _, finding := range found[i] {
			scan.Findings = append(scan.Findings, Finding{Finding: finding})
		}
		if unread[i] != nil && !disk.Absent(unread[i]) {
			scan.Unread = append(scan.Unread, workspace.Omission{Path: file.Path, Reason: disk.Reason(unread[i])})
		}
	}
	return scan, err
}

func isTranscript(w workspace.Workspace, file workspace.File) bool {
	opened, _, err := disk.Open(w.File(file.Path))
	if err != nil {
		return false
	}
	defer opened.Close()
	return w.IsTranscript(file, opened)
}

var copyBuffers = sync.Pool{New: func() any { return new([128 << 10]byte) }}

// copyLive streams a file that is only looked at, and so needs no hash.
func copyLive(path string, stat disk.Stat) func(io.Writer) error {
	return func(w io.Writer) error {
		if gitops.ModeOf(stat) == gitops.Symlink {
			link, err := os.Readlink(path)
			if err != nil {
				return err
			}
			return disk.Bytes([]byte(link))(w)
		}
		file, now, err := disk.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		buffer := copyBuffers.Get().(*[128 << 10]byte)
		defer copyBuffers.Put(buffer)
		_, err = io.CopyBuffer(w, io.LimitReader(file, now.Size), buffer[:])
		return err
	}
}

// inRepository scans any git repository at w, set up for backups or not.
func inRepository(m *machine.Machine, w workspace.Workspace, scan func(*Vetter) ([]Finding, error)) (*Scan, error) {
	s, err := store.Open(m.Host, w, m.Progress)
	if errors.Is(err, gitops.ErrNoRepository) {
		s, err = m.Open(w) // it says what to do
	}
	if err != nil {
		return nil, err
	}
	defer s.Close()
	policy, err := s.Policy()
	if err != nil {
		return nil, err
	}
	findings, err := scan(NewVetter(s.Repo, m.Scanner(policy), m.Config.Settings.MaxFileSize))
	return newScan(findings), err
}

// Staged scans what `git commit` would record. index is git's GIT_INDEX_FILE, or empty.
func Staged(ctx context.Context, m *machine.Machine, w workspace.Workspace, index string) (*Scan, error) {
	return inRepository(m, w, func(v *Vetter) ([]Finding, error) {
		staged, err := v.Repo.Staged(index)
		if err != nil {
			return nil, err
		}
		saved, err := v.Repo.Files(gitops.HeadOf(w.Path)) // unlike the branch, it is there in a rebase too
		if err != nil {
			return nil, err
		}
		var files []storedFile
		for _, change := range saved.Compare(staged) {
			if change.New.Exists() {
				files = append(files, storedFile{Change: change})
			}
		}
		findings, err := v.scanStored(ctx, files)
		return withoutOversize(findings), err
	})
}

// History scans every commit on every ref.
func History(ctx context.Context, m *machine.Machine, w workspace.Workspace) (*Scan, error) {
	return inRepository(m, w, func(v *Vetter) ([]Finding, error) { return v.History(ctx) })
}
