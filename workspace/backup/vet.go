package backup

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/internal/parallel"
	"openclaw-ws/openclaw/secrets"
)

const (
	quarantinePrefix = "refs/openclaw/quarantine/"
	oversizeRule     = "too-large"
	messageName      = "(commit message)"
)

// Finding is a secret in a live file or, if Commit is set, in history.
type Finding struct {
	secrets.Finding
	Commit string `json:"commit,omitempty"`
	Pushed *bool  `json:"pushed,omitempty"` // for history: it has reached a remote, and must be rotated

	commit gitops.Hash
}

func (f *Finding) describe() string {
	if f.Rule == oversizeRule {
		return fmt.Sprintf("commit %s holds %s, which is over the size limit", gitops.Short(f.commit), f.Path)
	}
	return fmt.Sprintf("commit %s holds a secret (%s, %s)", gitops.Short(f.commit), f.Place(), f.Rule)
}

// lastClean returns the newest commit on tip's own line that may be pushed, and what is wrong with any after it.
func (j *job) lastClean(ctx context.Context, tip gitops.Hash) (gitops.Hash, *Finding, error) {
	known, err := j.repo.Refs(trackingPrefix)
	if err != nil {
		return tip, nil, err
	}
	commits, err := j.repo.Missing([]gitops.Hash{tip}, slices.Collect(maps.Values(known)))
	if err != nil {
		return tip, nil, err
	}
	findings, err := j.vet(ctx, commits)
	if err != nil || len(findings) == 0 {
		return tip, nil, err
	}
	tainted := map[gitops.Hash]*gitops.Commit{}
	for _, commit := range commits {
		if !j.vetted[commit.Hash] || slices.ContainsFunc(commit.Parents, func(parent gitops.Hash) bool { return tainted[parent] != nil }) {
			tainted[commit.Hash] = commit
		}
	}
	for tainted[tip] != nil {
		tip = tainted[tip].Parent()
	}
	return tip, &findings[0], nil
}

// vet scans the commits that have not been scanned yet, and notes the clean ones.
func (j *job) vet(ctx context.Context, commits []*gitops.Commit) ([]Finding, error) {
	commits = slices.DeleteFunc(slices.Clone(commits), func(commit *gitops.Commit) bool { return j.vetted[commit.Hash] })
	findings, err := j.scanCommits(ctx, commits)
	if err != nil {
		return nil, err
	}
	for _, commit := range commits {
		j.vetted[commit.Hash] = true
	}
	for _, finding := range findings {
		delete(j.vetted, finding.commit)
	}
	return findings, nil
}

// scanCommits scans what each commit brings: its message, names and content.
func (j *job) scanCommits(ctx context.Context, commits []*gitops.Commit) ([]Finding, error) {
	var findings []Finding
	var files []storedFile
	for _, commit := range commits {
		for _, finding := range j.scan.Text(messageName, commit.Message+"\n"+commit.Author+"\n"+commit.Email) {
			findings = append(findings, Finding{Finding: finding, commit: commit.Hash})
		}
		additions, err := j.repo.Additions(commit)
		if err != nil {
			return nil, err
		}
		for _, added := range additions {
			if added.New.Mode != gitops.Folder {
				files = append(files, storedFile{added, commit.Hash})
			}
		}
	}
	inFiles, err := j.scanStored(ctx, files)
	return append(findings, inFiles...), err
}

type storedFile struct {
	gitops.Addition
	commit gitops.Hash
}

func (j *job) scanStored(ctx context.Context, files []storedFile) ([]Finding, error) {
	found := make([][]Finding, len(files))
	err := parallel.Each(ctx, len(files), func(i int) error {
		j.Progress("Scanning history", i+1, len(files))
		file, size := files[i], byteCounter(0)
		findings, err := j.scan.File(file.Path, func(w io.Writer) error {
			if file.Moved || !file.New.HasBlob() { // only the name is new
				return nil
			}
			return j.repo.CopyBlob(io.MultiWriter(w, &size), file.New.Hash)
		})
		if int64(size) > j.Config.Settings.MaxFileSize { // a forge would refuse this and every later push
			findings = append(findings, secrets.Finding{Path: file.Path, Rule: oversizeRule})
		}
		for _, finding := range findings {
			found[i] = append(found[i], Finding{Finding: finding, commit: file.commit})
		}
		return err
	})
	return slices.Concat(found...), err
}

type byteCounter int64

func (c *byteCounter) Write(p []byte) (int, error) {
	*c += byteCounter(len(p))
	return len(p), nil
}

// quarantine keeps commits that must not be pushed under a ref that never is.
func (j *job) quarantine(tip gitops.Hash, cause *Finding) error {
	ref := quarantinePrefix + disk.Stamp() + "-" + gitops.Short(tip)
	if err := j.repo.NoteRef(ref, tip); err != nil {
		return err
	}
	j.warn(cause.describe()+"; it and the commits after it stay on this machine, as "+ref+", and the clean present state is saved in their place",
		"see them with `git log "+ref+"`; "+j.command("scan --history")+" lists every finding")
	return disk.SyncDir(j.repo.Path(quarantinePrefix))
}
