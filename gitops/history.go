package gitops

import (
	"iter"
	"slices"
	"sort"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
)

// frontier holds commits waiting for a visit, with the newest last.
type frontier struct {
	repo    *Repo
	commits []*Commit
	seen    map[Hash]bool
}

func (r *Repo) newFrontier() *frontier { return &frontier{repo: r, seen: map[Hash]bool{}} }

func (f *frontier) push(hashes ...Hash) error {
	for _, hash := range hashes {
		if hash.IsZero() || f.seen[hash] {
			continue
		}
		f.seen[hash] = true
		commit, err := f.repo.Commit(hash)
		if err != nil {
			return err
		}
		i := sort.Search(len(f.commits), func(i int) bool { return !f.commits[i].When.Before(commit.When) })
		f.commits = slices.Insert(f.commits, i, commit)
	}
	return nil
}

func (f *frontier) pop() *Commit {
	last := len(f.commits) - 1
	commit := f.commits[last]
	f.commits = f.commits[:last]
	return commit
}

// History yields the tips and their ancestors, newest first.
func (r *Repo) History(tips ...Hash) iter.Seq2[*Commit, error] {
	return func(yield func(*Commit, error) bool) {
		queue := r.newFrontier()
		err := queue.push(tips...)
		for err == nil && len(queue.commits) > 0 {
			commit := queue.pop()
			if !yield(commit, nil) {
				return
			}
			err = queue.push(commit.Parents...)
		}
		if err != nil {
			yield(nil, err)
		}
	}
}

// Contains reports whether commit is one of the tips or an ancestor of one. It does not trust clocks.
func (r *Repo) Contains(commit Hash, tips ...Hash) (bool, error) {
	if commit.IsZero() || slices.Contains(tips, commit) {
		return true, nil
	}
	if !r.Has(commit) {
		return false, nil
	}
	for c, err := range r.History(tips...) {
		if err != nil || slices.Contains(c.Parents, commit) {
			return err == nil, err
		}
	}
	return false, nil
}

// Missing lists the commits that the tips reach and have does not, parents first.
// Its cost follows the length of that list, not of history.
func (r *Repo) Missing(tips, have []Hash) ([]*Commit, error) {
	theirs := map[Hash]bool{}
	for _, hash := range have {
		theirs[hash] = true
	}
	tips = slices.DeleteFunc(slices.Clone(tips), func(tip Hash) bool { return tip.IsZero() || theirs[tip] })
	if len(tips) == 0 {
		return nil, nil
	}
	queue := r.newFrontier()
	if err := queue.push(slices.Concat(have, tips)...); err != nil {
		return nil, err
	}
	visited := map[Hash]*Commit{}
	var markTheirs func(*Commit)
	markTheirs = func(commit *Commit) {
		for _, parent := range commit.Parents {
			if !theirs[parent] {
				theirs[parent] = true
				if visited[parent] != nil {
					markTheirs(visited[parent])
				}
			}
		}
	}
	var oldest *Commit
	for len(queue.commits) > 0 {
		undecided := slices.ContainsFunc(queue.commits, func(c *Commit) bool { return !theirs[c.Hash] })
		commit := queue.pop()
		// What is left is theirs, and older than all of ours, so it cannot reach any of ours.
		if !undecided && (oldest == nil || commit.When.Before(oldest.When)) {
			break
		}
		visited[commit.Hash] = commit
		if theirs[commit.Hash] {
			markTheirs(commit)
		} else if oldest == nil || commit.When.Before(oldest.When) {
			oldest = commit
		}
		if err := queue.push(commit.Parents...); err != nil {
			return nil, err
		}
	}
	return parentsFirst(tips, visited, theirs), nil
}

func parentsFirst(tips []Hash, commits map[Hash]*Commit, skip map[Hash]bool) []*Commit {
	var ordered []*Commit
	var visit func([]Hash)
	visit = func(hashes []Hash) {
		for _, hash := range hashes {
			if commit := commits[hash]; commit != nil && !skip[hash] {
				skip[hash] = true
				visit(commit.Parents)
				ordered = append(ordered, commit)
			}
		}
	}
	visit(tips)
	return ordered
}

// MergeBase returns the newest common ancestor, or zero for unrelated histories.
func (r *Repo) MergeBase(ours, theirs Hash) (Hash, error) {
	var sides [2]*object.Commit
	for i, hash := range []Hash{ours, theirs} {
		var err error
		if sides[i], err = object.GetCommit(ancestry{objectStorer{r}}, hash); err != nil {
			return Hash{}, err
		}
	}
	bases, err := sides[0].MergeBase(sides[1])
	if err != nil || len(bases) == 0 {
		return Hash{}, err
	}
	return slices.MaxFunc(bases, func(a, b *object.Commit) int { return a.Committer.When.Compare(b.Committer.When) }).Hash, nil
}

// ancestry shows go-git a shallow clone's oldest commits without the parents that it lacks, and any other missing commit as damage.
type ancestry struct{ objectStorer }

func (a ancestry) EncodedObject(_ plumbing.ObjectType, hash Hash) (plumbing.EncodedObject, error) {
	if !a.repo.isShallow(hash) {
		return a.repo.readEncoded(hash)
	}
	commit, err := object.GetCommit(a.objectStorer, hash)
	if err != nil {
		return nil, err
	}
	commit.ParentHashes = nil
	cut := &namedObject{hash: hash}
	return cut, commit.Encode(cut)
}

// Addition is a path at which a commit differs from every parent. The root folder has the empty path.
type Addition struct {
	Change
	Moved bool // a parent has the same content at another path
}

// Additions lists what a commit brings that its parents lack, folders included.
func (r *Repo) Additions(commit *Commit) ([]Addition, error) {
	parents := commit.Parents
	if len(parents) == 0 {
		parents = []Hash{{}}
	}
	var first []Change
	inherited, differs := map[Hash]bool{}, map[string]int{}
	for i, parent := range parents {
		tree, err := r.TreeOf(parent)
		if err != nil || tree == commit.Tree {
			return nil, err
		}
		changes, err := r.diffTrees([]Change{{Old: Version{Folder, tree}, New: Version{Folder, commit.Tree}}}, tree, commit.Tree, "", 0)
		if err != nil {
			return nil, err
		}
		for _, change := range changes {
			inherited[change.Old.Hash] = true
			if i > 0 && change.New.Exists() {
				differs[change.Path]++
			}
		}
		if i == 0 {
			first = changes
		}
	}
	additions := make([]Addition, 0, len(first))
	for _, change := range first {
		if change.New.Exists() && differs[change.Path] == len(parents)-1 {
			additions = append(additions, Addition{change, inherited[change.New.Hash]})
		}
	}
	return additions, nil
}
