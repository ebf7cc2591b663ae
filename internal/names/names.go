// Package names knows when two paths stand for one file: on a disk that ignores case, and among the copies that we make.
package names

import (
	"path"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

const (
	conflictMark = ".conflict-"
	resetMark    = ".after-reset"
	hashDigits   = 7
)

// Fold returns the same string for all spellings that macOS, Windows or exFAT may take for one name.
func Fold(name string) string {
	if strings.ContainsFunc(name, func(r rune) bool { return r >= utf8.RuneSelf }) {
		name = strings.ToUpper(norm.NFC.String(name))
	}
	return strings.ToLower(name)
}

// Conflict is a copy that holds another machine's version of a file.
type Conflict struct {
	Of      string // the file
	Machine string
	Hash    string // the start of the version's name
}

// NewConflict names the copy by its content and origin alone, so that a repeated merge makes no second one.
func NewConflict(of, machine, hash string) Conflict {
	return Conflict{Of: Original(of), Machine: machine, Hash: hash[:hashDigits]}
}

// Path is where the copy goes.
func (c Conflict) Path() string { return marked(c.Of, conflictMark+c.Machine+"-"+c.Hash) }

// ParseConflict is the inverse of Path.
func ParseConflict(name string) (Conflict, bool) {
	dir, base := path.Split(name)
	stem, rest, found := strings.CutLast(base, conflictMark)
	if !found {
		return Conflict{}, false
	}
	origin, _, _ := strings.Cut(rest, ".")
	machine, hash, _ := strings.CutLast(origin, "-")
	if len(hash) != hashDigits || strings.Trim(hash, "0123456789abcdef") != "" {
		return Conflict{}, false
	}
	return Conflict{Of: dir + stem + rest[len(origin):], Machine: machine, Hash: hash}, true
}

// AfterReset names the copy that holds what the agent wrote into a file after its workspace was reset.
func AfterReset(name string) string { return marked(name, resetMark) }

// IsAfterReset reports whether AfterReset made the name.
func IsAfterReset(name string) bool { return strings.Contains(path.Base(name), resetMark) }

func marked(name, mark string) string {
	extension := path.Ext(name)
	return strings.TrimSuffix(name, extension) + mark + extension
}

// Original returns the file that name is a copy of, or else name. Whatever protects a file by its name
// must ask for this, so that no copy is less protected than its source.
func Original(name string) string {
	for {
		conflict, ok := ParseConflict(name)
		if !ok {
			break
		}
		name = conflict.Of
	}
	if !IsAfterReset(name) {
		return name
	}
	dir, base := path.Split(name)
	return dir + strings.Replace(base, resetMark, "", 1)
}
