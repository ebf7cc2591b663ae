package backup

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/secrets"
	"openclaw-ws/openclaw/secrets/vault"
	"openclaw-ws/openclaw/workspace"
)

const (
	sealsFile    = "openclaw/vault.json"
	sealedSuffix = ".age"
)

// seal remembers which live content a sealed file holds, because encrypting again would give other bytes.
type seal struct {
	Plain  string `json:"plain,omitempty"`
	Cipher string `json:"cipher,omitempty"`
	Lines  int    `json:"lines,omitempty"`
	Locked bool   `json:"locked,omitempty"` // it came from elsewhere and has not been opened here, so it is left intact
}

type seals map[string]seal

func sealedPath(name string) string { return workspace.VaultDir + "/" + name + sealedSuffix }

func plainPath(sealed string) (string, bool) {
	name, ok := strings.CutSuffix(strings.TrimPrefix(sealed, workspace.VaultDir+"/"), sealedSuffix)
	return name, ok && workspace.IsVaultPath(sealed) && gitops.CheckPath(name, gitops.Regular) == nil
}

func (j *job) readSeals() seals {
	known, _ := disk.ReadJSON[seals](j.repo.Path(sealsFile)) // without it, files are sealed afresh
	if known == nil {
		return seals{}
	}
	return known
}

// sealable lists the files that belong in the vault. A secret in a name would show in the vault's own names.
func (j *job) sealable(s *survey) []string {
	var names []string
	for _, held := range s.held {
		if len(held.Findings) > 0 && held.Path == held.name && !workspace.IsVaultPath(held.name) {
			names = append(names, held.name)
		}
	}
	for _, omitted := range s.leftOut {
		if name := omitted.Path; !strings.HasSuffix(name, "/") && secrets.IsCredentialFile(name) && secrets.Mask("", name) == name {
			if stat, err := disk.Lstat(j.ws.File(name)); err == nil && stat.Mode.IsRegular() {
				names = append(names, name)
			}
		}
	}
	return names
}

// surveyWithVault is a survey in which, if the vault is on, the files with secrets are sealed and count as saved.
func (j *job) surveyWithVault(ctx context.Context, base gitops.Hash, batch *gitops.Batch) (*survey, error) {
	s, err := j.survey(ctx, base, batch)
	if err != nil || j.policy.Recipient == "" {
		return s, err
	}
	known, changed := j.readSeals(), false
	var refused []Held
	j.Sealed = nil
	names := j.sealable(s)
	for _, name := range names {
		if known[name].Locked && s.files.Find(sealedPath(name)).Exists() {
			refused = append(refused, *hold(name, "the vault has another machine's version of it, still locked", "run "+j.command("vault unlock")))
			continue
		}
		fresh, err := j.sealFile(s, name, known)
		if _, storing := errors.AsType[*storeError](err); storing {
			return nil, err
		} else if err != nil {
			refused = append(refused, *unreadable(j.ws, name, disk.Reason(err)))
			continue
		}
		if j.Sealed, changed = append(j.Sealed, name), changed || fresh; fresh && batch == nil {
			j.Changes = append(j.Changes, FileChange{name, Modified})
		}
	}
	if batch != nil && (j.dropSeals(s, known, names) || changed) {
		if err := disk.WriteJSON(j.repo.Path(sealsFile), known); err != nil {
			return nil, err
		}
		if s, err = j.survey(ctx, base, batch); err != nil {
			return nil, err
		}
	}
	s.held = append(slices.DeleteFunc(s.held, func(h Held) bool { return slices.Contains(names, h.name) }), refused...)
	s.leftOut = slices.DeleteFunc(s.leftOut, func(o workspace.Omission) bool { return slices.Contains(names, o.Path) })
	return s, nil
}

// sealFile encrypts a file unless the vault has this content already, and reports whether it had to.
func (j *job) sealFile(s *survey, name string, known seals) (bool, error) {
	stat, err := disk.Lstat(j.ws.File(name))
	if err != nil {
		return false, err
	} else if stat.Size > j.Config.Settings.MaxFileSize || !stat.Mode.IsRegular() {
		return false, errors.New("only regular files within the size limit can be sealed")
	}
	content, err := gitops.ReadContent(j.ws.File(name), stat)
	if err != nil {
		return false, err
	}
	defer content.Close()
	old := known[name]
	if old.Plain == content.Hash.String() && old.Cipher == s.files.Find(sealedPath(name)).Hash.String() {
		return false, nil
	} else if s.batch == nil {
		return true, nil
	}
	err = disk.WriteFrom(j.ws.File(sealedPath(name)), 0o644, func(w io.Writer) error { return vault.Seal(w, j.policy.Recipient, content.Copy) })
	if errors.Is(err, gitops.ErrChanged) {
		return false, err
	}
	sealed, liveErr := gitops.Live(j.ws.Path, sealedPath(name))
	if err = cmp.Or(err, liveErr); err != nil {
		return false, &storeError{err}
	}
	// The guard cannot read the last sealed version, so it goes by the number of lines.
	now := strings.Count(j.liveText(name), "\n")
	if stored, _, _ := j.storedText(s.base.Files.Find(name).Version); old.Cipher == "" { // unreadable is nothing to compare with
		old.Lines = strings.Count(stored, "\n")
	}
	if isGuarded(name) && old.Lines >= 3 && 2*now < old.Lines {
		j.flag(name, old.Lines-now, old.Lines, s.base.Commit)
	}
	known[name] = seal{Plain: content.Hash.String(), Cipher: sealed.Hash.String(), Lines: now}
	return true, nil
}

// dropSeals removes the sealed copies that this machine made of files that are now gone, or saved in the clear.
func (j *job) dropSeals(s *survey, known seals, wanted []string) (dropped bool) {
	for name, entry := range known {
		stillHeld := slices.ContainsFunc(s.held, func(h Held) bool { return within(name, strings.TrimSuffix(h.name, "/")) })
		if entry.Locked || stillHeld || slices.Contains(wanted, name) {
			continue
		}
		if sealed, _ := gitops.Live(j.ws.Path, sealedPath(name)); sealed.Hash.String() == entry.Cipher {
			_ = j.repo.Replace(j.ws.Path, sealed, gitops.Version{}) // if it stays, it is still backed up
		}
		delete(known, name)
		dropped = true
	}
	return dropped
}
