package worktree

import (
	"context"
	"io"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/internal/names"
	"openclaw-ws/openclaw/internal/parallel"
)

// Skipped is a file that could not be written on this system.
type Skipped struct{ Path, Reason string }

// Tap may return a writer that also gets a file's bytes as it is written.
type Tap func(path string) io.Writer

// checkout is the work of Checkout.
type checkout struct {
	repo  *gitops.Repo
	root  string
	tap   Tap
	total int
	done  atomic.Int64

	mu      sync.Mutex
	skipped []Skipped
}

// Checkout writes files into a folder that has none of them and that nobody else uses yet, and records their
// Stat. A file that this system cannot hold is marked Unwritten and reported. The caller makes the result durable.
func (t *Tree) Checkout(ctx context.Context, repo *gitops.Repo, files gitops.Files, tap Tap) ([]Skipped, error) {
	if err := files.CheckSafe(); err != nil {
		return nil, err
	}
	c := &checkout{repo: repo, root: t.Root, tap: tap, total: len(files)}
	// Workers take whole folders, because the kernel locks a folder for each new name.
	folders := splitByFolder(files)
	late := lateFolders(folders)
	err := parallel.Each(ctx, len(folders), func(i int) error {
		if late[i] {
			return nil
		}
		return c.writeFolder(folders[i])
	})
	if err != nil {
		return nil, err
	}
	for i, folder := range folders {
		if late[i] {
			if err := c.writeUnlessTwin(t, folder); err != nil {
				return nil, err
			}
		}
	}
	// Symlinks come last, so that nothing is ever written through one.
	for i := range files {
		if files[i].Mode == gitops.Symlink && !files[i].Unwritten {
			if err := c.write(&files[i]); err != nil {
				return nil, err
			}
		}
	}
	slices.SortFunc(c.skipped, func(a, b Skipped) int { return strings.Compare(a.Path, b.Path) })
	return c.skipped, nil
}

func splitByFolder(files gitops.Files) []gitops.Files {
	const longestRun = 256
	var runs []gitops.Files
	start := 0
	for i := range files {
		dir, _ := path.Split(files[start].Path)
		if next, _ := path.Split(files[i].Path); next != dir || i-start == longestRun {
			runs, start = append(runs, files[start:i]), i
		}
	}
	if len(files) > 0 {
		runs = append(runs, files[start:])
	}
	return runs
}

// lateFolders marks the folders that some disks would merge with an earlier one, spelt otherwise.
func lateFolders(folders []gitops.Files) []bool {
	late := make([]bool, len(folders))
	first := map[string]string{}
	for i, folder := range folders {
		for dir := path.Dir(folder[0].Path); dir != "."; dir = path.Dir(dir) {
			folded := names.Fold(dir)
			if first[folded] == "" {
				first[folded] = dir
			}
			late[i] = late[i] || first[folded] != dir
		}
	}
	return late
}

func (c *checkout) writeUnlessTwin(t *Tree, folder gitops.Files) error {
	if t.Twin(path.Dir(folder[0].Path), nil) == "" {
		return c.writeFolder(folder)
	}
	for i := range folder {
		c.skip(&folder[i], errTwin)
	}
	return nil
}

func (c *checkout) writeFolder(folder gitops.Files) error {
	if dir, err := localPath(c.root, path.Dir(folder[0].Path)); err == nil {
		_ = os.MkdirAll(dir, 0o755) // a failure shows in its files
	}
	for i := range folder {
		if folder[i].Mode == gitops.Symlink {
			continue
		}
		if err := c.write(&folder[i]); err != nil {
			return err
		}
	}
	return nil
}

func (c *checkout) write(file *gitops.File) error {
	c.repo.Progress("Writing", int(c.done.Add(1)), c.total)
	var tapped io.Writer
	if c.tap != nil {
		tapped = c.tap(file.Path)
	}
	target, err := localPath(c.root, file.Path)
	if err == nil {
		file.Stat, err = create(target, Stored(c.repo, file.Version), tapped)
	}
	if err = refusal(file.Path, err); !cannotHold(err) {
		return err
	}
	c.skip(file, err)
	return nil
}

func (c *checkout) skip(file *gitops.File, why error) {
	if os.IsExist(why) {
		why = errTwin
	}
	file.Unwritten = true
	c.mu.Lock()
	defer c.mu.Unlock()
	c.skipped = append(c.skipped, Skipped{file.Path, disk.Reason(why)})
}
