package history

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/secrets"
	"openclaw-ws/openclaw/workspace/vault"
)

// Match is a line that appeared or vanished.
type Match struct {
	Path     string `json:"path"`
	Line     string `json:"line"`
	Appeared bool   `json:"appeared"`
}

// lineSearch finds where lines appeared or vanished, going back through history.
type lineSearch struct {
	viewer     *vault.Viewer
	unsearched []string                 // the sealed files that could not be opened
	needle     string                   // in lower case
	older      map[gitops.Hash][]string // the lines in versions that a later commit replaced, until the commit that made them is reached
}

func newLineSearch(viewer *vault.Viewer, text string) *lineSearch {
	return &lineSearch{viewer: viewer, needle: strings.ToLower(text), older: map[gitops.Hash][]string{}}
}

func (s *lineSearch) in(changes []gitops.Change) (matches []Match, err error) {
	for _, change := range changes {
		if secrets.IsCredentialFile(change.Path) { // no line of one is ever shown
			continue
		}
		after, known := s.older[change.New.Hash]
		delete(s.older, change.New.Hash)
		if !known {
			if after, err = s.linesIn(change.Path, change.New); err != nil {
				return nil, err
			}
		}
		before, err := s.linesIn(change.Path, change.Old)
		if err != nil {
			return nil, err
		}
		s.older[change.Old.Hash] = before
		for i, side := range [][2][]string{{before, after}, {after, before}} {
			other := map[string]bool{}
			for _, line := range side[1] {
				other[line] = true
			}
			for _, line := range side[0] {
				if !other[line] {
					matches = append(matches, Match{change.Path, line, i == 1})
				}
			}
		}
	}
	return matches, nil
}

func (s *lineSearch) linesIn(name string, version gitops.Version) (lines []string, _ error) {
	text, err := s.viewer.Read(gitops.File{Path: name, Version: version})
	if text.Sealed && !slices.Contains(s.unsearched, name) {
		s.unsearched = append(s.unsearched, name)
	}
	content := text.Content
	if err != nil || !s.occursIn(content) {
		return nil, err
	}
	for line := range strings.Lines(secrets.Mask(name, content)) {
		if s.occursIn(line) {
			lines = append(lines, strings.TrimSpace(line))
		}
	}
	return lines, nil
}

// occursIn ignores case without copying the text, which would be most of a search's time.
func (s *lineSearch) occursIn(text string) bool {
	first, _ := utf8.DecodeRuneInString(s.needle)
	for _, start := range slices.Compact([]rune{first, unicode.ToUpper(first)}) {
		for rest := text; ; rest = rest[1:] {
			n := strings.IndexRune(rest, start)
			if n < 0 || len(rest)-n < len(s.needle) {
				break
			}
			rest = rest[n:]
			if strings.EqualFold(rest[:len(s.needle)], s.needle) {
				return true
			}
		}
	}
	return false
}
