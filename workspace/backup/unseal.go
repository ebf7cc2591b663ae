package backup

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/internal/fault"
	"openclaw-ws/openclaw/internal/text"
	"openclaw-ws/openclaw/secrets/vault"
	"openclaw-ws/openclaw/workspace"
)

// receiveSealed takes in sealed files that came from elsewhere. They are locked first, so
// that no backup replaces them, and opened if the key is at hand.
func (j *job) receiveSealed(paths []string, prompt bool) error {
	known, arrived := j.readSeals(), 0
	for _, path := range paths {
		if name, ok := plainPath(path); ok && disk.Exists(j.ws.File(path)) {
			known[name] = seal{Plain: known[name].Plain, Locked: true}
			arrived++
		}
	}
	if arrived == 0 {
		return nil
	}
	if err := cmp.Or(disk.WriteJSON(j.repo.Path(sealsFile), known), j.loadPolicy()); err != nil {
		return err
	}
	reason := "there is no vault key here"
	if key := j.vaultKey(j.policy.Recipient, prompt); key != "" {
		err := j.unlock(key, func(name string) bool { return known[name].Locked })
		if err == nil {
			return nil
		}
		reason = err.Error()
	}
	j.warn(text.Count(arrived, "file")+" in the vault stayed locked: "+reason, "run "+j.command("vault unlock")+" with the recovery key; backups keep them intact meanwhile")
	return nil
}

// sealedNames lists the files that the live vault holds.
func (j *job) sealedNames() ([]string, error) {
	names := []string{}
	err := filepath.WalkDir(j.ws.File(workspace.VaultDir), func(path string, entry os.DirEntry, err error) error {
		if name, ok := plainPath(filepath.ToSlash(path[len(j.ws.Path)+1:])); ok && err == nil && entry.Type().IsRegular() {
			names = append(names, name)
		}
		return err
	})
	if disk.Absent(err) {
		err = nil
	}
	return names, err
}

// unlock decrypts the wanted files into place.
func (j *job) unlock(key string, wanted func(name string) bool) error {
	names, err := j.sealedNames()
	if err != nil {
		return err
	}
	known := j.readSeals()
	for _, name := range slices.DeleteFunc(names, func(name string) bool { return !wanted(name) }) {
		sealed, err := gitops.Live(j.ws.Path, sealedPath(name))
		if err != nil {
			return err
		}
		data, err := os.ReadFile(j.ws.File(sealed.Path))
		if err == nil {
			data, err = openSealed(key, data)
		}
		if err == nil {
			err = j.mergeUnsealed(name, sealed.Hash, data)
		}
		if err != nil {
			return err
		}
		known[name] = seal{Plain: gitops.HashBlob(data).String(), Cipher: sealed.Hash.String(), Lines: bytes.Count(data, []byte("\n"))}
		if err := disk.WriteJSON(j.repo.Path(sealsFile), known); err != nil {
			return err
		}
	}
	return nil
}

func openSealed(key string, sealed []byte) ([]byte, error) {
	reader, err := vault.Open(bytes.NewReader(sealed), key)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(reader)
}

func (j *job) decrypt(key string, sealed gitops.Hash) ([]byte, error) {
	var data bytes.Buffer
	if err := j.repo.CopyBlob(&data, sealed); err != nil {
		return nil, err
	}
	return openSealed(key, data.Bytes())
}

// mergeUnsealed writes a decrypted file. If its version in the clear was edited since it was sealed, those edits are kept.
func (j *job) mergeUnsealed(name string, sealed gitops.Hash, plain []byte) error {
	live, err := gitops.Live(j.ws.Path, name)
	stem := live.Hash
	if err == nil && live.IsFile() && j.repo.Has(live.Hash) {
		stem, err = j.clearWhenSealed(name, sealed)
	}
	if err != nil {
		return err
	} else if stem == live.Hash {
		return j.writePlain(j.ws.Path, live, plain)
	}
	merged, err := j.mergeText(name, stem, plain, live.Hash)
	if errors.Is(err, errConflict) || errors.Is(err, gitops.ErrTooLarge) {
		copied := (&merger{job: j, machine: "clear"}).conflict(name, live.Version)
		merged, err = plain, disk.Copy(j.ws.File(name), j.ws.File(copied.Path))
	}
	if err != nil {
		return err
	}
	return j.writePlain(j.ws.Path, live, merged)
}

// clearWhenSealed returns the version that a file had in the clear, in the commit that brought a sealed version of it.
func (j *job) clearWhenSealed(name string, sealed gitops.Hash) (stem gitops.Hash, err error) {
	known, err := j.repo.Refs(trackingPrefix)
	if err != nil {
		return stem, err
	}
	for commit, err := range j.repo.History(append(slices.Collect(maps.Values(known)), gitops.HeadOf(j.ws.Path))...) {
		var changes []gitops.Change
		if err == nil {
			changes, err = j.ownChanges(commit, []string{sealedPath(name)})
		}
		if err != nil {
			return stem, err
		} else if len(changes) == 1 && changes[0].New.Hash == sealed {
			version, err := j.repo.Lookup(commit.Tree, name)
			return version.Hash, err
		}
	}
	return stem, nil
}

// writePlain writes content that may hold a secret, and so is in no git object, in the place of live.
func (j *job) writePlain(root string, live gitops.File, content []byte) error {
	name := live.Path
	if live.Hash == gitops.HashBlob(content) {
		return nil
	} else if blocker := gitops.Obstacle(root, name); blocker != "" || live.Exists() && root != j.ws.Path {
		return fault.Errorf("%s cannot be written, because %s is in the way", name, cmp.Or(blocker, name)).Fix("move that away")
	}
	if live.Exists() && !j.repo.Has(live.Hash) {
		if err := j.keepCopy(name); err != nil {
			return err
		}
	}
	if now, err := gitops.Live(root, name); err != nil || now.Hash != live.Hash {
		return cmp.Or(err, gitops.ErrChanged)
	}
	j.Written = append(j.Written, describe([]gitops.Change{{Path: name, Old: live.Version, New: gitops.Version{Mode: gitops.Regular}}})...)
	return disk.WriteFrom(filepath.Join(root, name), 0o600|os.FileMode(live.Mode)&0o100, disk.Bytes(content))
}
