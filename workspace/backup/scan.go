package backup

import (
	"cmp"
	"context"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/internal/fault"
	"openclaw-ws/openclaw/internal/host"
	"openclaw-ws/openclaw/internal/parallel"
	"openclaw-ws/openclaw/secrets"
	"openclaw-ws/openclaw/workspace"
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

// listLive walks a workspace as a backup would, whether or not it is set up for one.
func (m *Machine) listLive(ctx context.Context, w workspace.Workspace) (*workspace.Listing, error) {
	if !disk.Exists(w.Path) {
		return nil, fault.Errorf("there is no workspace at %s", w.Path).Fix("create it with `openclaw setup`")
	}
	git, _ := gitops.LoadConfig(m.Host, w.File(".git")) // the defaults do where there is no repository
	options := m.walkOptions(w, git)
	options.AssumeBlock = !IsInitialised(w)
	if repo, err := gitops.Open(w.File(".git")); err == nil {
		staged, _ := repo.Staged("")
		options.Saved = staged.Holds
		repo.Close()
	}
	return w.Walk(ctx, options)
}

// ScanWorkspace scans every file that a backup would take.
func (m *Machine) ScanWorkspace(ctx context.Context, w workspace.Workspace) (*Scan, error) {
	policy, err := w.Policy()
	if err != nil {
		return nil, err
	}
	listing, err := m.listLive(ctx, w)
	if err != nil {
		return nil, err
	}
	return m.scanLive(ctx, w, m.scanner(policy), listing)
}

// ScanPaths scans files and folders, ignored or not. A path inside a workspace is named and judged as a backup would.
func (m *Machine) ScanPaths(ctx context.Context, chosen workspace.Workspace, paths []string) (*Scan, error) {
	total := newScan(nil)
	for _, given := range paths {
		target := host.RealPath(host.Expand(m.Host.Home, given))
		info, err := os.Stat(target)
		if err != nil {
			return nil, fault.Errorf("cannot scan %s: %s", given, disk.Reason(err)).Fix("check the path")
		}
		root, name, shown := workspace.Workspace{Path: target}, ".", filepath.ToSlash(given)
		if !info.IsDir() {
			root.Path, name, shown = filepath.Dir(target), filepath.Base(target), path.Dir(shown)
		}
		for _, w := range append(m.Config.Workspaces(), chosen) {
			if inner, inside := host.Within(host.RealPath(w.Path), target); inside && (shown != "" || len(inner) < len(name)) {
				root, name, shown = w, inner, ""
			}
		}
		scan, err := m.scanPath(ctx, root, name, info.IsDir())
		if err != nil {
			return nil, err
		}
		for _, finding := range scan.Findings {
			finding.Path = path.Join(shown, finding.Path)
			total.Findings = append(total.Findings, finding)
		}
		total.Unread, total.Files = append(total.Unread, scan.Unread...), total.Files+scan.Files
	}
	return total, nil
}

func (m *Machine) scanPath(ctx context.Context, root workspace.Workspace, name string, isDir bool) (*Scan, error) {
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
	return m.scanLive(ctx, root, m.scanner(policy), listing)
}

func everything(ctx context.Context, dir string) (*workspace.Listing, error) {
	return workspace.Workspace{Path: dir}.Walk(ctx, workspace.WalkOptions{Saved: func(string, bool) bool { return true }})
}

func (m *Machine) scanLive(ctx context.Context, w workspace.Workspace, scanner *secrets.Scanner, listing *workspace.Listing) (*Scan, error) {
	scan := newScan(nil)
	scan.Files, scan.Unread = len(listing.Files), append(scan.Unread, listing.Unread...)
	found := make([][]secrets.Finding, len(listing.Files))
	var mu sync.Mutex
	var done atomic.Int64
	err := parallel.Each(ctx, len(listing.Files), func(i int) error {
		m.Progress("Scanning", int(done.Add(1)), len(listing.Files))
		file := listing.Files[i]
		fill := copyLive(w.File(file.Path), file.Stat)
		if file.IfData {
			if opened, _, err := disk.Open(w.File(file.Path)); err == nil { // a read error shows below
				defer opened.Close()
				if file.IsTranscript(opened) {
					return nil
				}
			}
		}
		var err error
		if found[i], err = scanner.File(file.Path, fill); err != nil && !disk.Absent(err) {
			mu.Lock()
			defer mu.Unlock()
			scan.Unread = append(scan.Unread, workspace.Omission{Path: file.Path, Reason: disk.Reason(err)})
		}
		return nil
	})
	for _, finding := range slices.Concat(found...) {
		scan.Findings = append(scan.Findings, Finding{Finding: finding})
	}
	return scan, err
}

var copyBuffers = sync.Pool{New: func() any { return new([128 << 10]byte) }}

// copyLive streams a file that is only looked at, and so needs no hash.
func copyLive(path string, stat disk.Stat) func(io.Writer) error {
	return func(w io.Writer) error {
		if gitops.ModeOf(stat) == gitops.Symlink {
			link, err := os.Readlink(path)
			return cmp.Or(err, disk.Bytes([]byte(link))(w))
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

// inRepository runs work on any git repository at w, set up for backups or not.
func (m *Machine) inRepository(w workspace.Workspace, work func(*job) ([]Finding, error)) (*Scan, error) {
	j, err := m.open(w)
	if j.repo == nil || err != nil && IsInitialised(w) {
		return nil, err
	}
	defer j.repo.Close()
	if err := j.loadPolicy(); err != nil {
		return nil, err
	}
	findings, err := work(j)
	return newScan(findings), j.explain(err)
}

// ScanStaged scans what `git commit` would record. index is git's GIT_INDEX_FILE, or empty.
func (m *Machine) ScanStaged(ctx context.Context, w workspace.Workspace, index string) (*Scan, error) {
	return m.inRepository(w, func(j *job) ([]Finding, error) {
		staged, err := j.repo.Staged(index)
		if err != nil {
			return nil, err
		}
		tip := gitops.HeadOf(w.Path) // unlike the branch, it is there in a rebase too
		saved, err := j.repo.Files(tip)
		if err != nil {
			return nil, err
		}
		var files []storedFile
		for _, change := range saved.Compare(staged) {
			if change.New.Exists() {
				files = append(files, storedFile{Change: change})
			}
		}
		findings, err := j.scanStored(ctx, files)
		return slices.DeleteFunc(findings, isOversize), err
	})
}

func isOversize(f Finding) bool { return f.Rule == oversizeRule }

// ScanHistory scans every commit on every ref.
func (m *Machine) ScanHistory(ctx context.Context, w workspace.Workspace) (*Scan, error) {
	return m.inRepository(w, func(j *job) ([]Finding, error) { return j.scanHistory(ctx) })
}

// scanHistory reports each secret once: where it first reached a remote, or else where it first appears.
func (j *job) scanHistory(ctx context.Context) ([]Finding, error) {
	all, err := j.repo.Refs("refs/")
	if err != nil {
		return nil, err
	}
	remotes, err := j.repo.Refs("refs/remotes/")
	if err != nil {
		return nil, err
	}
	var tips []gitops.Hash
	for _, hash := range all {
		if tip, err := j.repo.Peel(hash); err != nil {
			return nil, err
		} else if _, err := j.repo.Commit(tip); err == nil { // a tag may name a blob
			tips = append(tips, tip)
		}
	}
	public := slices.Collect(maps.Values(remotes))
	findings, seen := []Finding{}, map[string]bool{}
	for _, part := range []struct {
		tips, except []gitops.Hash
		pushed       bool
	}{{public, nil, true}, {tips, public, false}} {
		commits, err := j.repo.Missing(part.tips, part.except)
		if err != nil {
			return nil, err
		}
		found, err := j.scanCommits(ctx, commits)
		if err != nil {
			return nil, err
		}
		for _, finding := range slices.DeleteFunc(found, isOversize) {
			if !seen[finding.Fingerprint] {
				seen[finding.Fingerprint], finding.Commit, finding.Pushed = true, finding.commit.String(), &part.pushed
				findings = append(findings, finding)
			}
		}
	}
	return findings, nil
}
