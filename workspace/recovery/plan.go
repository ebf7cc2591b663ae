package recovery

import (
	"slices"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/workspace"
	"openclaw-ws/openclaw/workspace/backup"
	"openclaw-ws/openclaw/workspace/restore"
	"openclaw-ws/openclaw/workspace/snapshot"
	"openclaw-ws/openclaw/workspace/vault"
)

// plan is what a restore will do to the live files.
type plan struct {
	want   wanted
	writes []restore.Write
	locked []string // the sealed files that could not be opened, and that the live file must not replace
	opened []opened
}

// plan lists the writes. Only a restore to a given time removes files, and only those that are saved.
func (r *restorer) plan(want wanted, present backup.Saved) (plan, error) {
	p := plan{want: want}
	targets := slices.DeleteFunc(slices.Clone(want.clear), func(file gitops.File) bool { return want.sealed.Find(file.Path).Exists() })
	for _, file := range want.sealed {
		needsOlder, err := r.planSealed(&p, file, present)
		if err != nil {
			return p, err
		}
		if older := want.clear.Find(file.Path); needsOlder && older.Exists() {
			targets = append(targets, older)
		}
	}
	if r.At != "" {
		for _, file := range present.Snapshot.Files {
			if r.Paths.Has(file.Path) && !want.has(file.Path) && !workspace.IsVaultPath(file.Path) {
				targets = append(targets, gitops.File{Path: file.Path})
			}
		}
	}
	for _, target := range targets {
		if err := r.planClear(&p, target, present); err != nil {
			return p, err
		}
	}
	return p, r.planOnboarding(&p, present)
}

// planOnboarding takes away the file that a reset brought, and that would restart the agent's onboarding.
func (r *restorer) planOnboarding(p *plan, present backup.Saved) error {
	if !present.Wiped || len(r.Paths) > 0 || p.want.has(workspace.OnboardingFile) {
		return nil
	}
	seen, err := r.writer.Look(workspace.OnboardingFile)
	if seen.Exists() {
		p.writes = append(p.writes, restore.Write{Seen: seen, Unsaved: true})
	}
	return err
}

func (r *restorer) planClear(p *plan, target gitops.File, present backup.Saved) error {
	s, name := r.session, target.Path
	seen, err := r.writer.Look(name)
	if err != nil {
		return err
	}
	// Today's rules, choices and allowances stay unless they are asked for, or lost.
	isRules := name == workspace.IgnoreFile || workspace.IsOurs(name)
	isLost := !seen.Exists() && r.At == ""
	if present.Wiped {
		isLost = !seen.Exists() || snapshot.IsBlank(seen.Hash)
	}
	isUnsaved := seen.Hash != present.Snapshot.Files.Find(name).Hash
	switch {
	case isRules && !isLost && !slices.Contains(r.Paths.Texts(), name):
	case target.Mode == gitops.Submodule:
	case seen.Hash == target.Hash && (!seen.Exists() || s.Store.Git.ModeFor(target.Mode, seen.Mode) == target.Mode):
	case !target.Exists() && isUnsaved: // it is held, sealed or ignored
	case !seen.Exists() && present.Snapshot.Files.Find(name).Unwritten && len(r.Paths) == 0:
	case slices.Contains(present.Snapshot.Filtered, name):
		if target.Version != present.Snapshot.Files.Find(name).Version {
			s.Result.Warn(name+" was not restored, because only its git filter can write it", "use `git checkout "+gitops.Short(p.want.from)+" -- "+name+"`")
		}
	default:
		p.writes = append(p.writes, restore.Write{Seen: seen, Version: target.Version, Unsaved: isUnsaved})
	}
	return nil
}

// planSealed adds the write of a sealed file. If that cannot be opened, it reports whether the live file is so
// far gone that an older version in the clear is better.
func (r *restorer) planSealed(p *plan, sealed gitops.File, present backup.Saved) (needsOlder bool, _ error) {
	s, name := r.session, sealed.Path
	seen, err := r.writer.Look(name)
	if err != nil {
		return false, err
	}
	if last, content := s.Vault.Stem(name); last == sealed.Hash && content == seen.Hash {
		return false, nil
	}
	current := vault.Sealed(present.Snapshot.Files).Find(name)
	content, ok := r.open(sealed)
	if ok {
		write := restore.Unsealed(seen, sealed.Version, content)
		write.Unsaved = seen.Hash != present.Snapshot.Files.Find(name).Hash
		if write.Version.Hash != seen.Hash {
			p.writes = append(p.writes, write)
		}
		if current.Hash == sealed.Hash {
			p.opened = append(p.opened, opened{sealed, content})
		}
		return false, nil
	}
	// The vault's version stays the newest, to be opened once the key is given.
	isWithheld := present.Wiped && current.Hash == sealed.Hash
	if isWithheld {
		p.locked = append(p.locked, name)
	}
	return isWithheld || !seen.Exists(), nil
}

// opened is a file whose live content is again that of its present sealed version.
type opened struct {
	sealed  gitops.File
	content []byte
}
