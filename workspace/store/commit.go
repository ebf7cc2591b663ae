package store

import (
	"cmp"
	"slices"
	"time"

	"openclaw-ws/openclaw/gitops"
)

// recordsSearched bounds a search of history for our own commits.
const recordsSearched = 1000

// Draft is a commit that is about to be made.
type Draft struct {
	Base    *gitops.Baseline // nil if none of its trees is known to be stored
	Files   gitops.Files
	Parents []gitops.Hash // a zero one is left out
	Message string
}

// Commit adds a draft's trees and commit to a batch.
func (s *Store) Commit(batch *gitops.Batch, draft Draft) (gitops.Hash, error) {
	tree, err := batch.AddTree(draft.Files, draft.Base)
	if err != nil {
		return gitops.Hash{}, err
	}
	return batch.AddCommit(gitops.Commit{
		Tree: tree, Parents: slices.DeleteFunc(draft.Parents, gitops.Hash.IsZero), When: time.Now(), Message: draft.Message,
		Author: cmp.Or(s.Git.Get("user.name"), "openclaw"), Email: cmp.Or(s.Git.Get("user.email"), "openclaw@localhost"),
	})
}

// LastCommits returns the newest commit of each machine that has recently backed up, newest first.
// With a machine's name, it returns that machine's alone.
func LastCommits(repo *gitops.Repo, tip gitops.Hash, only string) ([]*gitops.Commit, error) {
	var commits []*gitops.Commit
	seen := map[string]bool{"": true}
	searched := 0
	for commit, err := range repo.History(tip) {
		if err != nil {
			return nil, err
		}
		switch machine := MachineOf(commit); {
		case only != "" && machine == only:
			return []*gitops.Commit{commit}, nil
		case only == "" && !seen[machine]:
			seen[machine], commits = true, append(commits, commit)
		}
		searched++
		if searched == recordsSearched {
			break
		}
	}
	return commits, nil
}

// LastJudged returns the newest commit on tip's own line that a backup has made, so that a plain `git commit` of damage hides nothing.
func (s *Store) LastJudged(tip gitops.Hash, alsoJudged string) gitops.Hash {
	hash := tip
	for range recordsSearched {
		commit, err := s.Repo.Commit(hash)
		if err != nil || hash.String() == alsoJudged || IsOurs(commit) {
			return hash
		}
		hash = commit.Parent()
		if hash.IsZero() {
			break
		}
	}
	return tip
}

// behindRef lists the live files that a sync had to leave alone, each at the version that it
// stems from. Saving such a file as it is would undo the other machine's change.
const behindRef = "refs/openclaw/behind"

// Behind returns the files that another machine's changes have yet to be merged into.
func (s *Store) Behind() (gitops.Files, error) {
	commit, err := s.Repo.Ref(behindRef)
	if err != nil {
		return nil, err
	}
	return s.Repo.Files(commit)
}

// SetBehind durably replaces that list.
func (s *Store) SetBehind(files gitops.Files) error {
	old, err := s.Behind()
	if err != nil || len(old.Compare(files)) == 0 {
		return err
	}
	if len(files) == 0 {
		return s.Repo.SetRef(behindRef, gitops.Hash{})
	}
	batch := s.Repo.NewBatch()
	defer batch.Discard()
	if _, err := batch.AddBlob(nil); err != nil { // what a new file stems from
		return err
	}
	commit, err := s.Commit(batch, Draft{Files: files, Message: "Files that are behind\n"})
	if err != nil {
		return err
	}
	if err := batch.Save(); err != nil {
		return err
	}
	return s.Repo.SetRef(behindRef, commit)
}
