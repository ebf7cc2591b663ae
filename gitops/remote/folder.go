package remote

import (
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/internal/fault"
)

// folderSession works on a bare repository directly, under git's locks. go-git's in-process
// server never checks a ref's old value, so it loses one of two racing pushes.
type folderSession struct {
	repo *gitops.Repo
	refs gitops.Refs
}

// OpenFolder opens a path remote as a repository.
func OpenFolder(path string) (*gitops.Repo, error) {
	repo, err := gitops.Open(path)
	for _, other := range []string{filepath.Join(path, ".git"), path + ".git"} {
		if errors.Is(err, gitops.ErrNoRepository) && (!disk.Exists(path) || filepath.Dir(other) == path) {
			repo, err = gitops.Open(other)
		}
	}
	if errors.Is(err, gitops.ErrNoRepository) {
		return nil, fault.Errorf("%w at %s", ErrNotFound, path).
			Fix("mount that disk or correct the path; if the repository is gone for good, `openclaw ws init` creates it again")
	}
	return repo, err
}

func openFolder(path string) (Session, error) {
	repo, err := OpenFolder(path)
	if err != nil {
		return nil, err
	}
	refs, err := repo.Refs("refs/")
	return &folderSession{repo, refs}, err
}

func createFolder(path, branch string) error {
	entries, _ := os.ReadDir(path)
	for _, entry := range entries {
		// What an interrupted creation, or a freshly formatted disk, leaves.
		if name := entry.Name(); !slices.Contains([]string{"objects", "refs", "config", "lost+found", ".DS_Store"}, name) &&
			!strings.HasPrefix(name, disk.TempPrefix) {
			return fault.Errorf("%s holds other files and is not a git repository", path).
				Fix("name a new folder, such as %s", filepath.Join(path, "workspace.git"))
		}
	}
	_, err := gitops.Init(path, branch, true)
	return err
}

func (s *folderSession) Refs() gitops.Refs    { return s.refs }
func (s *folderSession) Folder() *gitops.Repo { return s.repo }
func (s *folderSession) Close()               { s.repo.Close() }

func (s *folderSession) Head() string {
	head, _ := s.repo.HeadRef() // a remote needs no HEAD
	return head
}

func (s *folderSession) Push(ctx context.Context, from *gitops.Repo, commits []*gitops.Commit, updates []gitops.Update) error {
	if !s.repo.Config.Bool("core.bare", filepath.Base(s.repo.Dir) != ".git") {
		return fault.Errorf("%s has a working tree, which a push would leave out of step", filepath.Dir(s.repo.Dir)).
			Fix("use a bare repository: `openclaw ws init --remote NEW-FOLDER` creates one")
	}
	// `git init --bare` may have chosen another first branch, and a plain clone would then come out empty.
	if first := updates[0].Ref; len(s.refs) == 0 && s.Head() != first && path.Dir(first)+"/" == gitops.BranchPrefix {
		if err := s.repo.SetHeadRef(first); err != nil {
			return err
		}
	}
	return from.Send(ctx, s.repo, commits, nil, updates)
}

func (s *folderSession) Fetch(ctx context.Context, into *gitops.Repo, wants, haves []gitops.Hash) error {
	var tips, tags []gitops.Hash
	for _, want := range wants {
		tip, err := s.repo.Peel(want)
		if err != nil {
			return err
		}
		tips = append(tips, tip)
		if tip != want {
			tags = append(tags, want)
		}
	}
	// A few shared commits bound the search as well as all of them.
	var shared []gitops.Hash
	for _, have := range haves {
		if len(shared) < 16 && s.repo.Has(have) {
			shared = append(shared, have)
		}
	}
	commits, err := s.repo.Missing(tips, shared)
	if err != nil {
		return err
	}
	s.repo.Progress = into.Progress
	return s.repo.Send(ctx, into, commits, tags, nil)
}
