// Package merge combines two machines' work three ways. No conflict marker ever enters a file, where it would become a prompt.
package merge

import (
	"errors"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/workspace"
)

// Blobs is where a merge reads content, and puts what it makes.
type Blobs interface {
	// Blob returns small content, or gitops.ErrTooLarge. The zero hash is empty.
	Blob(gitops.Hash) ([]byte, error)
	AddBlob([]byte) (gitops.Hash, error)
}

// Sides is what is to be merged.
type Sides struct {
	Ours     gitops.Files
	Incoming []gitops.Change // from the common ancestor to their files
	Machine  string          // theirs
	// WeExclude and TheyExclude report whether that side's user has chosen, since the ancestor, to leave a path out.
	WeExclude, TheyExclude func(name string) bool
	// IsClean reports whether merged content may be stored: two clean halves can make a secret.
	IsClean func(name string, content []byte) bool
}

// Result is the merged files, among them a copy for each conflict.
type Result struct {
	Files     gitops.Files
	Conflicts []Conflict
}

// Trees merges their changes into our files.
func Trees(blobs Blobs, sides Sides) (Result, error) {
	var changes []gitops.Change
	var unmerged gitops.Files
	for _, change := range sides.Incoming {
		mine := sides.Ours.Find(change.Path).Version
		version, merged, err := resolve(blobs, sides, change, mine)
		switch {
		case err != nil:
			return Result{}, err
		case !merged:
			unmerged = append(unmerged, gitops.File{Path: change.Path, Version: change.New})
		case version != mine:
			changes = append(changes, gitops.Change{Path: change.Path, New: version})
		}
	}
	files := sides.Ours.Apply(changes)
	changes = nil
	for i, file := range files {
		if files.Clashes(i) { // one side made a file, the other a folder
			changes, unmerged = append(changes, gitops.Change{Path: file.Path}), append(unmerged, file)
		}
	}
	result := addCopies(blobs, files.Apply(changes), unmerged, sides.Machine)
	return result, result.Files.CheckSafe()
}

// resolve returns the version that one path gets, or false if the two conflict.
func resolve(blobs Blobs, sides Sides, theirs gitops.Change, mine gitops.Version) (gitops.Version, bool, error) {
	plain, _ := workspace.PlainPath(theirs.Path)
	switch {
	case !mine.Exists() && sides.WeExclude(plain): // an exclusion beats an edit, and a new file
		return mine, true, nil
	case !theirs.New.Exists() && sides.TheyExclude(plain):
		return theirs.New, true, nil
	case mine == theirs.Old, mine == theirs.New, !mine.Exists(): // an edit beats a delete
		return theirs.New, true, nil
	case !theirs.New.Exists():
		return mine, true, nil
	case !mine.IsFile(), !theirs.New.IsFile(), theirs.Old.Exists() && !theirs.Old.IsFile():
		return mine, false, nil
	}
	return mergeFile(blobs, sides, theirs, mine)
}

func mergeFile(blobs Blobs, sides Sides, theirs gitops.Change, mine gitops.Version) (gitops.Version, bool, error) {
	merged := mine
	if mine.Mode == theirs.Old.Mode {
		merged.Mode = theirs.New.Mode
	}
	switch {
	case theirs.New.Hash == theirs.Old.Hash, theirs.New.Hash == mine.Hash:
		return merged, true, nil
	case mine.Hash == theirs.Old.Hash:
		merged.Hash = theirs.New.Hash
		return merged, true, nil
	case workspace.IsVaultPath(theirs.Path):
		return mine, false, nil
	}
	var contents [3][]byte
	for i, hash := range []gitops.Hash{theirs.Old.Hash, mine.Hash, theirs.New.Hash} {
		var err error
		contents[i], err = blobs.Blob(hash)
		if errors.Is(err, gitops.ErrTooLarge) {
			return mine, false, nil
		}
		if err != nil {
			return mine, false, err
		}
	}
	content, clean := Text(theirs.Path, contents[0], contents[1], contents[2])
	if !clean || !sides.IsClean(theirs.Path, content) {
		return mine, false, nil
	}
	hash, err := blobs.AddBlob(content)
	return gitops.Version{Mode: merged.Mode, Hash: hash}, true, err
}
