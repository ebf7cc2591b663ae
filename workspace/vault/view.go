package vault

import (
	"slices"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/gitops/worktree"
	"openclaw-ws/openclaw/workspace"
	"openclaw-ws/openclaw/workspace/snapshot"
)

// Viewer shows stored and live files as the agent has them. Where the vault has a file, any version in the clear is an older one.
type Viewer struct {
	vault  *Vault
	key    func() string
	tree   *worktree.Tree
	opened map[gitops.Hash]seal        // what this machine knows of a version, by its name in a view
	sealed map[gitops.Hash]gitops.Hash // the encrypted form of each sealed version that a view has shown
}

// Viewer returns a viewer that decrypts with what key gives, unless that is "". key is called only if a sealed file is read.
func (v *Vault) Viewer(key func() string) *Viewer {
	return &Viewer{
		vault: v, key: key, tree: worktree.At(v.store.Workspace.Path, v.store.Git),
		opened: map[gitops.Hash]seal{}, sealed: map[gitops.Hash]gitops.Hash{},
	}
}

// NoKey is the key of a step that must give the same result with and without one.
func NoKey() string { return "" }

// Stored returns the view of a commit's files.
func (r *Viewer) Stored(commit gitops.Hash, files gitops.Files) snapshot.View {
	return snapshot.View{Commit: commit, Files: r.plain(files), Read: r.Read}
}

// Live returns the view of a claimed snapshot: what a backup would then hold.
func (r *Viewer) Live(s *snapshot.Snapshot) snapshot.View {
	var changes []gitops.Change
	for _, name := range r.vault.Vacated(s) {
		changes = append(changes, gitops.Change{Path: name, New: s.Files.Find(name).Version})
	}
	for _, live := range s.Sealed {
		stored := s.Files.Find(workspace.SealedPath(live.Path))
		changes = append(changes, gitops.Change{Path: live.Path, New: gitops.Version{Mode: r.vault.store.Git.ModeFor(stored.Mode, live.Mode), Hash: live.Hash}})
	}
	return snapshot.View{Files: r.plain(s.Files).Apply(changes), Read: r.Read}
}

func (r *Viewer) plain(files gitops.Files) gitops.Files {
	var changes []gitops.Change
	for _, sealed := range Sealed(files) {
		version := sealed.Version
		known := r.vault.seals[sealed.Path]
		if plain, ok := gitops.ParseHash(known.Plain); ok && known.Cipher == sealed.Hash.String() {
			version.Hash, r.opened[plain] = plain, known
		}
		r.sealed[version.Hash] = sealed.Hash
		changes = append(changes, gitops.Change{Path: workspace.SealedPath(sealed.Path)}, gitops.Change{Path: sealed.Path, New: version})
	}
	return files.Apply(changes)
}

// Changes lists what differs between two commits in some plain paths, given what differs in the stored ones.
func (r *Viewer) Changes(from, to gitops.Hash, stored []gitops.Change) ([]gitops.Change, error) {
	var plain []gitops.Change
	var sealed []string
	for _, change := range stored {
		if name, ok := workspace.PlainPath(change.Path); ok {
			sealed = append(sealed, name)
		}
	}
	if len(sealed) == 0 {
		return stored, nil
	}
	var sides [2]gitops.Files
	for i, commit := range []gitops.Hash{from, to} {
		files, err := r.vault.store.Repo.FilesWithin(commit, Scope(sealed))
		if err != nil {
			return nil, err
		}
		sides[i] = r.plain(files)
	}
	for _, change := range stored {
		if _, ok := workspace.PlainPath(change.Path); !ok && !slices.Contains(sealed, change.Path) {
			plain = append(plain, change)
		}
	}
	for _, change := range sides[0].Compare(sides[1]) {
		if slices.Contains(sealed, change.Path) {
			plain = append(plain, change)
		}
	}
	return plain, nil
}

// Read returns the text of a version in any of the viewer's views.
func (r *Viewer) Read(file gitops.File) (snapshot.Text, error) {
	repo := r.vault.store.Repo
	encrypted, isSealed := r.sealed[file.Hash]
	if !file.HasBlob() || (!isSealed && repo.Has(file.Hash)) {
		return snapshot.StoredText(repo, file.Version)
	}
	live, err := r.tree.Read(file.Path)
	if !isSealed { // it is not stored yet
		if err != nil { // it is very large, or has changed since the snapshot
			return snapshot.Text{Binary: true}, nil //nolint:nilerr // there is nothing to compare
		}
		return snapshot.TextOf(live, nil)
	}
	if err == nil && gitops.HashBlob(live) == file.Hash {
		return snapshot.TextOf(live, nil)
	}
	if key := r.key(); key != "" {
		if plain, err := Decrypt(repo, key, encrypted); err == nil {
			return snapshot.TextOf(plain, nil)
		}
	}
	return r.outline(file.Hash, encrypted)
}

// outline says what shows of a sealed version without the key.
func (r *Viewer) outline(name, encrypted gitops.Hash) (snapshot.Text, error) {
	const envelope = 200 // age's header, nonce and tag
	size, err := r.vault.store.Repo.SizeOf(encrypted)
	return snapshot.Text{Sealed: true, Size: max(0, int(size)-envelope), Lines: r.opened[name].Lines}, err
}
