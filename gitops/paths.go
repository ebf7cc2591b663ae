package gitops

import (
	"errors"
	"path"
	"strings"
	"unicode"

	"openclaw-ws/openclaw/internal/fault"
)

// CheckPath fails for a path that git refuses to store: one that some file system would
// take for a way out of the workspace, or into .git.
func CheckPath(name string, mode Mode) error {
	for part := range strings.SplitSeq(name, "/") {
		if part == "" || part == "." || part == ".." {
			return errors.New("the path leads out of the workspace")
		}
		for piece := range strings.SplitSeq(part, `\`) {
			if isAlias(piece, ".git", "git~1") {
				return errors.New("git reserves this name")
			}
		}
	}
	if mode == Symlink && isAlias(path.Base(name), ".gitmodules", "gitmod~1") {
		return errors.New("git refuses a .gitmodules that is a symlink")
	}
	return nil
}

// isAlias reports whether NTFS or HFS+ would read name as long.
func isAlias(name, long, short string) bool {
	if name == "" {
		return false
	}
	if mayBe := name[0] == '.' || name[0]|0x20 == 'g' || name[0] >= 0x80; !mayBe {
		return false
	}
	name, _, _ = strings.Cut(name, ":")
	name = strings.Map(func(r rune) rune {
		if unicode.Is(ignoredByHFS, r) {
			return -1
		}
		return r
	}, strings.TrimRight(name, ". "))
	return strings.EqualFold(name, long) || strings.EqualFold(name, short)
}

// Clashes reports whether the i-th file has a twin, or is also a folder of other files.
func (f Files) Clashes(i int) bool {
	name := f[i].Path
	// What could clash sorts just after it, and starts with its path.
	if i+1 == len(f) || !strings.HasPrefix(f[i+1].Path, name) {
		return false
	}
	return f[i+1].Path == name || len(f.Under(name)) > 0
}

// CheckSafe fails unless every file can be written without leaving the workspace.
func (f Files) CheckSafe() error {
	for i, file := range f {
		err := CheckPath(file.Path, file.Mode)
		if f.Clashes(i) {
			err = errors.New("it is listed twice")
		}
		if err != nil {
			return fault.Errorf("refusing the backup, which holds %q: %w", file.Path, err).
				Fix("check who can write to the remote, and remove that path from it with git")
		}
	}
	return nil
}

var ignoredByHFS = &unicode.RangeTable{R16: []unicode.Range16{
	{Lo: 0x200c, Hi: 0x200f, Stride: 1}, {Lo: 0x202a, Hi: 0x202e, Stride: 1}, {Lo: 0x206a, Hi: 0x206f, Stride: 1}, {Lo: 0xfeff, Hi: 0xfeff, Stride: 1},
}}
