package backup

import (
	"errors"
	"fmt"
	"syscall"

	"github.com/dustin/go-humanize"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/secrets"
	"openclaw-ws/openclaw/workspace"
)

func hold(name, reason, remedy string) *Held {
	return &Held{Path: secrets.Mask("", name), Reason: reason, Remedy: remedy, name: name}
}

func unreadable(w workspace.Workspace, name, reason string) *Held {
	return hold(name, "unreadable: "+reason, "make it readable, or leave it out with "+Command(w, "exclude", secrets.Mask("", name)))
}

// examine decides on one file, looking again if it changes underfoot. It fails only if the repository cannot be written.
func (j *job) examine(s *survey, v *verdict) error {
	path := j.ws.Path + "/" + v.live.Path
	for range 4 {
		err := j.take(s, v, path)
		if _, storing := errors.AsType[*storeError](err); err == nil || storing && !errors.Is(err, gitops.ErrChanged) {
			return err
		}
		if !errors.Is(err, gitops.ErrChanged) && !disk.Absent(err) && !errors.Is(err, disk.ErrNotRegular) &&
			!errors.Is(err, syscall.ELOOP) && !errors.Is(err, syscall.EINVAL) {
			v.held = unreadable(j.ws, v.live.Path, disk.Reason(err))
			return nil
		}
		if v.live.Stat, err = disk.Lstat(path); err != nil || v.live.Stat.Mode.IsDir() {
			return nil //nolint:nilerr // it went just now, perhaps to be written anew: the next run will see
		}
	}
	v.held = hold(v.live.Path, "it keeps changing while it is read", "the next backup tries again")
	return nil
}

// storeError tells a failure to write the repository from a failure to read a file.
type storeError struct{ error }

func (e *storeError) Unwrap() error { return e.error }

// take reads a file once, and scans and stores those very bytes.
func (j *job) take(s *survey, v *verdict, path string) error {
	file, live := &s.files[v.slot], v.live
	if !file.Exists() && live.Stat.Size > j.Config.Settings.MaxFileSize && !live.IfData {
		v.held = j.tooLarge(live.Path, live.Stat.Size)
		return nil
	}
	content, err := gitops.ReadContent(path, live.Stat)
	if err != nil {
		return err
	}
	defer content.Close()
	version := gitops.Version{Mode: j.modeFor(file.Mode, content.Mode), Hash: content.Hash}
	if version.Hash != file.Hash {
		transcript := live.IsTranscript(content.Reader())
		if v.leftOut = transcript && !file.Exists(); v.leftOut {
			return nil
		}
		if v.held, err = j.objection(s, live, content, transcript); err != nil || v.held != nil {
			return err
		}
		if s.batch != nil && !s.moved[content.Hash] {
			if err := s.batch.AddContent(content); err != nil {
				return &storeError{err}
			}
		}
	}
	*file = gitops.File{Path: live.Path, Version: version}
	if content.Stat.SettledBy(s.started) {
		file.Stat = content.Stat
	}
	return nil
}

// modeFor keeps the saved mode where the file system cannot tell it.
func (j *job) modeFor(saved, live gitops.Mode) gitops.Mode {
	switch {
	case live == saved || live == gitops.Symlink:
		return live
	case saved == gitops.Symlink && !j.git.Bool("core.symlinks", true):
		return saved
	case j.git.Bool("core.filemode", true):
		return live
	case saved == gitops.Executable:
		return saved
	}
	return gitops.Regular
}

// objection returns why new content must be held, or nil.
func (j *job) objection(s *survey, live *workspace.File, content *gitops.Content, transcript bool) (*Held, error) {
	name := live.Path
	if content.Size > j.Config.Settings.MaxFileSize {
		return j.tooLarge(name, content.Size), nil
	}
	findings, err := j.scan.File(name, content.Copy)
	switch pathErr := gitops.CheckPath(name, content.Mode); {
	case err != nil:
		return nil, err
	case len(findings) > 0:
		return heldFor(j.ws, name, findings), nil
	case pathErr != nil:
		return hold(name, pathErr.Error(), "rename it"), nil
	case transcript:
		return hold(name, "it may be chat history", "decide with "+j.command("include", name)+" or "+j.command("exclude", name)), nil
	case content.IsFile() && live.HasFilter():
		return hold(name, "a git filter such as git-crypt or LFS applies to it", "commit it with git, which runs the filter"), nil
	case s.behind.Find(name).Exists():
		return hold(name, "another machine's changes to it are not merged yet", "run "+j.command("sync")), nil
	}
	return nil, nil
}

func (j *job) tooLarge(name string, size int64) *Held {
	return hold(name, fmt.Sprintf("too large: %s, over the limit of %s", humanize.IBytes(uint64(size)), humanize.IBytes(uint64(j.Config.Settings.MaxFileSize))),
		"leave it out with "+j.command("exclude", secrets.Mask("", name))+", or raise the limit with `openclaw config set ws.maxFileSize SIZE`")
}

func heldFor(w workspace.Workspace, name string, findings []secrets.Finding) *Held {
	first := findings[0]
	allow := "if it is no secret, run " + Command(w, "secrets allow", first.Fingerprint)
	var held *Held
	switch {
	case first.Rule == secrets.CredentialFileRule:
		held = hold(name, "a credential file", "back it up encrypted with "+Command(w, "vault enable")+", or leave it out with "+Command(w, "exclude", first.Path))
	case first.Line == 0:
		held = hold(name, "a secret in its name ("+first.Rule+")", "rename it; "+allow)
	default:
		held = hold(name, fmt.Sprintf("a secret on line %d (%s)", first.Line, first.Rule),
			"remove it, or put it in the keyring with "+Command(w, "secrets move", first.Fingerprint)+"; "+allow)
	}
	held.Findings = findings
	return held
}
