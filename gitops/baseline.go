package gitops

import (
	"cmp"
	"errors"
	"io"
	"path/filepath"
	"slices"

	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/internal/fault"
	"openclaw-ws/openclaw/internal/parallel"
)

// Baseline is the commit that a backup builds on. Its files come with what the index
// knows of the live ones, but the index is only a cache: staged content is never trusted.
type Baseline struct {
	Commit     Hash
	Files      Files
	IndexStale bool // the index does not list exactly these files

	trees map[Hash]bool
}

// Baseline loads commit, which is zero before the first backup.
func (r *Repo) Baseline(commit Hash) (*Baseline, error) {
	tree, err := r.TreeOf(commit)
	if err != nil {
		return nil, err
	}
	index, err := r.readIndex(r.Path("index"))
	if errors.Is(err, errUnmerged) {
		return nil, fault.Errorf("%s has unresolved git conflicts", filepath.Dir(r.Dir)).
			Fix("resolve them and `git add` the files; `git status` lists them")
	}
	base := &Baseline{Commit: commit, Files: index}
	// Hashing the index's trees is much quicker than reading the commit's.
	if err == nil && !slices.ContainsFunc(index, File.isSparseFolder) && base.hashTrees() == tree {
		return base, nil
	}
	if base.Files, err = r.TreeFiles(tree); err != nil {
		return nil, err
	}
	isSparse := r.isSparse()
	for i, file := range base.Files {
		cached := index.Find(file.Path)
		if cached.Version == file.Version {
			base.Files[i] = cached
		}
		// A sparse index lists a whole folder in place of the files that are not on disk.
		base.Files[i].Unwritten = cached.Unwritten || (isSparse && !cached.Exists())
	}
	base.IndexStale = true
	// A tree made by another tool may encode differently, and then ours are not in the store.
	if base.hashTrees() != tree {
		base.trees = nil
	}
	return base, nil
}

func (r *Repo) isSparse() bool {
	own, _ := ReadConfig(r.Path("config.worktree")) // git keeps it there, or else in config
	return own.Bool("core.sparsecheckout", r.Config.Bool("core.sparsecheckout", false))
}

func (b *Baseline) hashTrees() Hash {
	b.trees = map[Hash]bool{}
	root, _ := buildTrees(b.Files, 0, new([]byte), func(hash Hash, _ []byte) error {
		b.trees[hash] = true
		return nil
	})
	return root
}

func (f File) isSparseFolder() bool { return f.Mode == Folder }

func (r *Repo) readIndex(path string) (Files, error) {
	file, stat, err := disk.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data := make([]byte, stat.Size)
	if _, err := io.ReadFull(file, data); err != nil {
		return nil, err
	}
	files, err := decodeIndex(data)
	for i := range files {
		// A file from the same clock tick as the index may have changed again, unseen.
		if files[i].Stat.Modified >= stat.Modified && files[i].Stat.Changed >= stat.Modified {
			files[i].Stat = disk.Stat{}
		}
	}
	return files, err
}

// Staged lists the files in an index: the one at path, or the repository's own if path is empty.
func (r *Repo) Staged(path string) (Files, error) {
	files, err := r.readIndex(cmp.Or(path, r.Path("index")))
	if disk.Absent(err) {
		return nil, nil
	} else if err != nil {
		return nil, fault.Errorf("cannot list the staged files: %w", err).Fix("run `git update-index --no-split-index`, or resolve the conflicts")
	}
	return files, nil
}

// Advance saves the batch, then moves the branch, then replaces the index with files.
// Holding the index lock throughout keeps a plain git commit from slipping in between.
func (r *Repo) Advance(batch *Batch, branch Update, files Files) error {
	lock, err := r.lock("index")
	if err != nil {
		return err
	}
	defer lock.release()
	if err := r.CheckIdle(); err != nil {
		return err
	}
	head, err := r.HeadRef()
	if err != nil {
		return err
	}
	if head != branch.Ref {
		return ErrRefMoved
	}
	writeIndex := func() error { return lock.fill(encodeIndex(files)) }
	if branch.New != branch.Old {
		err = r.updateRef(branch, func() error { return parallel.All(batch.Save, writeIndex) })
	} else if current, refErr := r.Ref(branch.Ref); refErr != nil || current != branch.Old {
		err = cmp.Or(refErr, ErrRefMoved)
	} else {
		err = writeIndex()
	}
	if err != nil {
		return err
	}
	return lock.swap()
}
