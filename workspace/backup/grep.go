package backup

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/secrets"
)

// Match is a line that appeared or vanished.
type Match struct {
	Path     string `json:"path"`
	Line     string `json:"line"`
	Appeared bool   `json:"appeared"`
}

// lineSearch finds where lines appeared or vanished, going back through history.
type lineSearch struct {
	*job
	needle string                   // in lower case
	older  map[gitops.Hash][]string // the lines in versions that a later commit replaced, until the commit that made them is reached
}

func (s *lineSearch) in(changes []gitops.Change) (matches []Match, err error) {
	for _, change := range changes {
		after, known := s.older[change.New.Hash]
		if delete(s.older, change.New.Hash); !known {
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
	content, _, err := s.storedText(version)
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
			if rest = rest[n:]; strings.EqualFold(rest[:len(s.needle)], s.needle) {
				return true
			}
		}
	}
	return false
}
