package backup

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/internal/disk"
)

// behindRef lists the live files that a sync had to leave alone, each at the version that it
// stems from. Saving such a file as it is would undo the other machine's change.
const behindRef = "refs/openclaw/behind"

func (j *job) behindFiles() (gitops.Files, error) {
	commit, err := j.repo.Ref(behindRef)
	if err != nil {
		return nil, err
	}
	return j.repo.Files(commit)
}

func (j *job) markBehind(changes []gitops.Change) error {
	files, err := j.behindFiles()
	if err != nil || len(changes) == 0 {
		return err
	}
	var added []gitops.Change
	for _, change := range changes {
		if change.New.Exists() && !files.Find(change.Path).Exists() {
			if !change.Old.IsFile() {
				change.Old = gitops.Version{Mode: gitops.Regular, Hash: gitops.HashBlob(nil)}
			}
			added = append(added, gitops.Change{Path: change.Path, New: change.Old})
		}
		if change.New.Exists() && !slices.Contains(j.Sealed, change.Path) {
			j.warn(change.Path+" is held here, so another machine's changes to it are waiting", "once it can be saved, run "+j.command("sync")+" again")
		}
	}
	return j.setBehind(files.Apply(added))
}

func (j *job) setBehind(files gitops.Files) error {
	old, err := j.repo.Ref(behindRef)
	if err != nil {
		return err
	}
	update := gitops.Update{Ref: behindRef, Old: old}
	if len(files) > 0 {
		batch := j.repo.NewBatch()
		defer batch.Discard()
		_, emptyErr := batch.AddBlob(nil)
		tree, treeErr := batch.AddTree(files, nil)
		update.New, err = batch.AddCommit(gitops.Commit{Tree: tree, Author: "openclaw", Email: "openclaw@localhost", When: time.Now(), Message: "Files that are behind\n"})
		if err := cmp.Or(emptyErr, treeErr, err, batch.Save()); err != nil {
			return err
		}
	}
	if update.New == update.Old {
		return nil
	}
	return j.repo.UpdateRef(update)
}

// catchUp merges the waiting changes into the files that are no longer held.
func (j *job) catchUp() error {
	files, err := j.behindFiles()
	if err != nil || len(files) == 0 {
		return err
	}
	head, err := j.head()
	if err != nil {
		return err
	}
	saved, err := j.repo.Files(head.Old)
	if err != nil {
		return err
	}
	files = slices.DeleteFunc(files, func(file gitops.File) (done bool) {
		if err == nil {
			done, err = j.catchUpFile(file, saved.Find(file.Path).Version)
		}
		return done && err == nil
	})
	return cmp.Or(j.setBehind(files), err)
}

func (j *job) catchUpFile(stem gitops.File, newest gitops.Version) (bool, error) {
	seen, liveErr := gitops.Live(j.ws.Path, stem.Path)
	own, readErr := disk.ReadOptional(j.ws.File(stem.Path))
	findings, _ := j.scan.File(stem.Path, disk.Bytes(own)) // memory cannot fail
	if sealed := j.readSeals()[stem.Path].Plain == seen.Hash.String(); len(findings) > 0 && !sealed || liveErr != nil || readErr != nil {
		return false, nil //nolint:nilerr // it is still held
	}
	if !newest.Exists() || seen.Hash == newest.Hash {
		return true, nil
	} else if !seen.Exists() {
		return true, j.repo.Replace(j.ws.Path, seen, newest)
	}
	merged, err := j.mergeText(stem.Path, stem.Hash, own, newest.Hash)
	if errors.Is(err, errConflict) || errors.Is(err, gitops.ErrTooLarge) {
		if seen, err = gitops.Live(j.ws.Path, (&merger{job: j, machine: "remote"}).conflict(stem.Path, newest).Path); err != nil {
			return false, err
		}
		return true, j.repo.Replace(j.ws.Path, seen, newest)
	} else if err != nil {
		return false, err
	}
	return true, j.writePlain(j.ws.Path, seen, merged)
}
