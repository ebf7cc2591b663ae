// Package audit looks for secrets in what no snapshot covers: commits, whoever made them, and any files that the user names.
package audit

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
	"openclaw-ws/openclaw/workspace"
	"openclaw-ws/openclaw/workspace/snapshot"
)

const (
	quarantinePrefix = "refs/openclaw/quarantine/"
	oversizeRule     = "too-large"
	excludedRule     = "excluded"
	messageName      = "(commit message)"
)

// Finding is a secret in a live file or, if Commit is set, in history.
type Finding struct {
	secrets.Finding
	Commit string `json:"commit,omitempty"`
	Pushed *bool  `json:"pushed,omitempty"` // for history: it has reached a remote, and must be rotated

	commit gitops.Hash
}

// Describe says what is wrong with the commit that a finding is in.
func (f *Finding) Describe() string {
	switch f.Rule {
	case oversizeRule:
		return fmt.Sprintf("commit %s holds %s, which is over the size limit", gitops.Short(f.commit), f.Path)
	case excludedRule:
		return fmt.Sprintf("commit %s holds %s, which you chose to leave out", gitops.Short(f.commit), f.Path)
	}
	return fmt.Sprintf("commit %s holds a secret (%s, %s)", gitops.Short(f.commit), f.Place(), f.Rule)
}

func (f *Finding) isOversize() bool { return f.Rule == oversizeRule }

func withoutOversize(findings []Finding) []Finding {
	return slices.DeleteFunc(findings, func(f Finding) bool { return f.isOversize() })
}

// Vetter scans commits, and remembers those that are fit to leave the machine.
type Vetter struct {
	Repo    *gitops.Repo
	Scanner *secrets.Scanner
	MaxSize int64
	clean   map[gitops.Hash]bool
}

// NewVetter returns a vetter that knows of no clean commit yet.
func NewVetter(repo *gitops.Repo, scanner *secrets.Scanner, maxSize int64) *Vetter {
	return &Vetter{Repo: repo, Scanner: scanner, MaxSize: maxSize, clean: map[gitops.Hash]bool{}}
}

// Trust notes a commit that was made of scanned bytes just now.
func (v *Vetter) Trust(commit gitops.Hash) { v.clean[commit] = true }

// Vet scans the commits that have not been scanned yet.
func (v *Vetter) Vet(ctx context.Context, commits []*gitops.Commit) ([]Finding, error) {
	commits = slices.DeleteFunc(slices.Clone(commits), func(commit *gitops.Commit) bool { return v.clean[commit.Hash] })
	findings, err := v.scanCommits(ctx, commits)
	if err != nil {
		return nil, err
	}
	for _, commit := range commits {
		excluded, err := v.excludedIn(commit)
		if err != nil {
			return nil, err
		}
		findings = append(findings, excluded...)
		v.clean[commit.Hash] = true
	}
	for _, finding := range findings {
		delete(v.clean, finding.commit)
	}
	return findings, nil
}

// excludedIn lists the files that a commit brings against its own choices file, of which plain git knows nothing.
func (v *Vetter) excludedIn(commit *gitops.Commit) ([]Finding, error) {
	files, err := v.Repo.FilesWithin(commit.Hash, []string{workspace.ChoicesFile})
	if err != nil || !files.Find(workspace.ChoicesFile).IsFile() {
		return nil, err
	}
	content, err := snapshot.StoredText(v.Repo, files[0].Version)
	if err != nil {
		return nil, err
	}
	choices := workspace.ParseChoices(content.Content)
	additions, err := v.Repo.Additions(commit)
	var findings []Finding
	for _, added := range additions {
		if added.New.HasBlob() && choices.Excludes(added.Path) && !workspace.IsOurs(added.Path) {
			findings = append(findings, Finding{Path: secrets.Mask("", added.Path), Rule: excludedRule, commit: commit.Hash})
		}
	}
	return findings, err
}

// LastClean returns the newest commit on tip's own line that may be pushed, and what is wrong with any after it.
func (v *Vetter) LastClean(ctx context.Context, tip gitops.Hash, pushed gitops.Refs) (gitops.Hash, *Finding, error) {
	commits, err := v.Repo.Missing([]gitops.Hash{tip}, slices.Collect(maps.Values(pushed)))
	if err != nil {
		return tip, nil, err
	}
	findings, err := v.Vet(ctx, commits)
	if err != nil || len(findings) == 0 {
		return tip, nil, err
	}
	tainted := map[gitops.Hash]*gitops.Commit{}
	for _, commit := range commits {
		if !v.clean[commit.Hash] || slices.ContainsFunc(commit.Parents, func(parent gitops.Hash) bool { return tainted[parent] != nil }) {
			tainted[commit.Hash] = commit
		}
	}
	for tainted[tip] != nil {
		tip = tainted[tip].Parent()
	}
	return tip, &findings[0], nil
}

// Quarantine keeps commits that must not be pushed under a ref that never is, and returns that ref.
func Quarantine(repo *gitops.Repo, tip gitops.Hash) (string, error) {
	ref := quarantinePrefix + disk.Stamp() + "-" + gitops.Short(tip)
	return ref, repo.SetRef(ref, tip)
}

// scanCommits scans what each commit brings: its message, names and content.
func (v *Vetter) scanCommits(ctx context.Context, commits []*gitops.Commit) ([]Finding, error) {
	var findings []Finding
	var files []storedFile
	for _, commit := range commits {
		for _, finding := range v.Scanner.Text(messageName, commit.Message+"\n"+commit.Author+"\n"+commit.Email) {
			findings = append(findings, Finding{Finding: finding, commit: commit.Hash})
		}
		additions, err := v.Repo.Additions(commit)
		if err != nil {
			return nil, err
		}
		for _, added := range additions {
			if added.New.Mode != gitops.Folder {
				files = append(files, storedFile{added, commit.Hash})
			}
		}
	}
	inFiles, err := v.scanStored(ctx, files)
	return append(findings, inFiles...), err
}

type storedFile struct {
	gitops.Addition
	commit gitops.Hash
}

func (v *Vetter) scanStored(ctx context.Context, files []storedFile) ([]Finding, error) {
	found := make([][]Finding, len(files))
	err := parallel.Each(ctx, len(files), func(i int) error {
		v.Repo.Progress("Scanning history", i+1, len(files))
		file, size := files[i], byteCounter(0)
		findings, err := v.Scanner.File(file.Path, func(w io.Writer) error {
			if file.Moved || !file.New.HasBlob() { // only the name is new
				return nil
			}
			return v.Repo.CopyBlob(io.MultiWriter(w, &size), file.New.Hash)
		})
		if int64(size) > v.MaxSize { // a forge would refuse this and every later push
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

// History scans every commit on every ref. It reports each secret once: where it first reached a remote, or else where it first appears.
func (v *Vetter) History(ctx context.Context) ([]Finding, error) {
	tips, err := v.tips("refs/")
	if err != nil {
		return nil, err
	}
	public, err := v.tips("refs/remotes/")
	if err != nil {
		return nil, err
	}
	findings, seen := []Finding{}, map[string]bool{}
	for _, part := range []struct {
		tips, except []gitops.Hash
		pushed       bool
	}{{public, nil, true}, {tips, public, false}} {
		commits, err := v.Repo.Missing(part.tips, part.except)
		if err != nil {
			return nil, err
		}
		found, err := v.scanCommits(ctx, commits)
		if err != nil {
			return nil, err
		}
		for _, finding := range withoutOversize(found) {
			if !seen[finding.Fingerprint] {
				seen[finding.Fingerprint] = true
				finding.Commit, finding.Pushed = finding.commit.String(), &part.pushed
				findings = append(findings, finding)
			}
		}
	}
	return findings, nil
}

// tips lists the commits that the refs under a prefix name.
func (v *Vetter) tips(prefix string) ([]gitops.Hash, error) {
	refs, err := v.Repo.Refs(prefix)
	if err != nil {
		return nil, err
	}
	var tips []gitops.Hash
	for _, hash := range refs {
		tip, err := v.Repo.Peel(hash)
		if err != nil {
			return nil, err
		}
		if _, err := v.Repo.Commit(tip); err == nil { // a tag may name a blob
			tips = append(tips, tip)
		}
	}
	return tips, nil
}
