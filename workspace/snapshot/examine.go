package snapshot

import (
	"errors"
	"fmt"
	"io"
	"syscall"
	"time"

	"github.com/dustin/go-humanize"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/internal/names"
	"openclaw-ws/openclaw/secrets"
	"openclaw-ws/openclaw/workspace"
	"openclaw-ws/openclaw/workspace/archive"
)

// examiner decides on the files that may have changed.
type examiner struct {
	Source
	Options
	base    gitops.Files
	started time.Time
	stored  map[gitops.Hash]bool // content that the sink need not be given
}

// outcome is what becomes of one file. With nothing set, it vanished while it was being read.
type outcome struct {
	file      gitops.File
	hold      *Hold
	leftOutAs string
	isPointer bool
}

func held(hold Hold) outcome { return outcome{hold: &hold} }

// sinkError tells a failure to store a file from a failure to read it.
type sinkError struct{ error }

func (e *sinkError) Unwrap() error { return e.error }

// examine decides on one file, looking again if it changes underfoot. It fails only if the sink does.
func (e *examiner) examine(live workspace.File, saved gitops.File) (outcome, error) {
	const attempts = 4
	path := e.Workspace.Path + "/" + live.Path
	for range attempts {
		result, err := e.take(live, saved, path)
		_, isSinks := errors.AsType[*sinkError](err)
		switch {
		case err == nil:
			return result, nil
		case isSinks && (e.Whole || !errors.Is(err, gitops.ErrChanged)): // only a batch can take a file back
			return outcome{}, err
		case !changedUnderfoot(err):
			return held(Unreadable(e.Workspace, live.Path, disk.Reason(err))), nil
		}
		if live.Stat, err = disk.Lstat(path); err != nil || live.Stat.Mode.IsDir() {
			return outcome{}, nil //nolint:nilerr // it went just now, perhaps to be written anew: the next run will see
		}
	}
	return held(NewHold(live.Path, "it keeps changing while it is read", "the next backup tries again")), nil
}

// changedUnderfoot reports whether a file was rewritten, removed, or replaced by another kind since it was listed.
func changedUnderfoot(err error) bool {
	for _, sign := range []error{gitops.ErrChanged, disk.ErrNotRegular, syscall.ELOOP, syscall.EINVAL} {
		if errors.Is(err, sign) {
			return true
		}
	}
	return disk.Absent(err)
}

// take reads a file once, and scans and stores those very bytes.
func (e *examiner) take(live workspace.File, saved gitops.File, path string) (outcome, error) {
	if !saved.Exists() && live.Stat.Size > e.MaxSize && !live.IfData {
		return held(e.tooLarge(live.Path, live.Stat.Size)), nil
	}
	content, err := gitops.ReadContent(path, live.Stat)
	if err != nil {
		return outcome{}, err
	}
	defer content.Close()
	if content.Hash != saved.Hash || e.Whole {
		if result, err := e.object(live, saved, content); err != nil || result != (outcome{}) {
			return result, err
		}
		if e.Sink != nil && !e.stored[content.Hash] {
			if err := e.Sink(live.Path, content); err != nil {
				return outcome{}, &sinkError{err}
			}
		}
	}
	file := gitops.File{Path: live.Path, Mode: e.Git.ModeFor(saved.Mode, content.Mode), Hash: content.Hash}
	if content.Stat.SettledBy(e.started) {
		file.Stat = content.Stat
	}
	return outcome{file: file, isPointer: live.Filter() == workspace.LFS && startsWith(content, pointerStart)}, nil
}

func startsWith(content *gitops.Content, prefix string) bool {
	start := make([]byte, len(prefix))
	_, err := io.ReadFull(content.Reader(), start)
	return err == nil && string(start) == prefix
}

// object returns why new content must be left out or held, or the zero outcome.
func (e *examiner) object(live workspace.File, saved gitops.File, content *gitops.Content) (outcome, error) {
	w, name := e.Workspace, live.Path
	isTranscript := content.Hash != saved.Hash && w.IsTranscript(live, content.Reader())
	switch {
	case isTranscript && !saved.Exists():
		return outcome{leftOutAs: "may be chat history"}, nil
	case (e.Whole || !saved.Exists()) && archive.IsOurs(content.Reader()):
		return outcome{leftOutAs: "an archive of the workspace"}, nil
	case content.Size > e.MaxSize:
		return held(e.tooLarge(name, content.Size)), nil
	case isTranscript:
		return held(NewHold(name, "it may be chat history", "decide with "+w.Command("include", name)+" or "+w.Command("exclude", name))), nil
	}
	if e.Scanner != nil {
		findings, err := e.Scanner.File(name, content.Copy)
		if err != nil {
			return outcome{}, err
		}
		if len(findings) > 0 {
			return held(HoldFor(w, name, findings)), nil
		}
		if e.isCopyOfSealed(name, saved) {
			hold := NewHold(name, "it is a copy of a file in the vault", "merge the two by hand, then delete the copy")
			hold.Secret = true
			return held(hold), nil
		}
	}
	if e.Whole {
		return outcome{}, nil
	}
	switch pathErr := gitops.CheckPath(name, content.Mode); {
	case pathErr != nil:
		return held(NewHold(name, pathErr.Error(), "rename it")), nil
	case content.IsFile() && live.Filter() == workspace.OtherFilter:
		return held(NewHold(name, "a git filter such as git-crypt applies to it", "commit it with git, which runs the filter")), nil
	case e.Behind.Find(name).Exists():
		return held(NewHold(name, "another machine's changes to it are not merged yet", "run "+w.Command("sync"))), nil
	}
	return outcome{}, nil
}

// isCopyOfSealed reports whether a file is a conflict copy that came out of the vault, or is of a file that is in it.
// The scanner may see nothing in it, yet it must be no less protected.
func (e *examiner) isCopyOfSealed(name string, saved gitops.File) bool {
	source := names.Original(name)
	if source == name || saved.Exists() {
		return false
	}
	return e.base.Holds(workspace.SealedPath(name), false) || e.base.Holds(workspace.SealedPath(source), false)
}

func (e *examiner) tooLarge(name string, size int64) Hold {
	return NewHold(name, fmt.Sprintf("too large: %s, over the limit of %s", humanize.IBytes(uint64(size)), humanize.IBytes(uint64(e.MaxSize))),
		"leave it out with "+e.Workspace.Command("exclude", secrets.Mask("", name))+", or raise the limit with `openclaw config set ws.maxFileSize SIZE`")
}

// HoldFor holds a file for its findings.
func HoldFor(w workspace.Workspace, name string, findings []secrets.Finding) Hold {
	first := findings[0]
	allow := "if it is no secret, run " + w.Command("secrets allow", first.Fingerprint)
	var hold Hold
	switch {
	case first.Rule == secrets.CredentialFileRule:
		hold = NewHold(name, "a credential file", "back it up encrypted with "+w.Command("vault enable")+", or leave it out with "+w.Command("exclude", first.Path))
	case first.Line == 0:
		hold = NewHold(name, "a secret in its name ("+first.Rule+")", "rename it; "+allow)
	default:
		hold = NewHold(name, fmt.Sprintf("a secret on line %d (%s)", first.Line, first.Rule),
			"remove it, or put it in the keyring with "+w.Command("secrets move", first.Fingerprint)+"; "+allow)
	}
	hold.Findings, hold.Secret = findings, true
	return hold
}
