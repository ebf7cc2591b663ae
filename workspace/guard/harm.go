package guard

import (
	"strings"
	"unicode"

	"openclaw-ws/openclaw/workspace"
	"openclaw-ws/openclaw/workspace/snapshot"
)

// A file below both of these has too little in it to be gutted.
const (
	fewestLines = 3
	fewestBytes = 200
)

// harm is what a change does to a file that the agent depends on.
type harm struct {
	lost, lines int
	gone        bool // it was deleted, emptied, or put back to a template
	emptied     bool // gone, but the file is still there
	gutted      bool // it lost most of its lines, and not by being reworded
	rewritten   bool // gutted, but about as long as it was
}

func (h harm) isSerious() bool { return h.gone || h.gutted }

func compare(name string, before, after snapshot.Text) harm {
	switch {
	case before.Binary, after.Binary, after.Sealed, workspace.IsTemplate(name, before.Content):
		return harm{}
	case !before.Sealed && strings.HasPrefix(after.Content, before.Content): // the usual edit
		return harm{}
	}
	h := harm{gone: strings.TrimSpace(after.Content) == "" || workspace.IsTemplate(name, after.Content)}
	if before.Sealed {
		return h.bySize(before, after)
	}
	present := map[string]bool{}
	addLines(present, after.Content)
	h.lines, h.lost = countMissing(before.Content, func(line string) bool {
		return present[line] || wasOnlyAddedTo(line, after.Content)
	})
	if h.lines == 0 {
		return harm{}
	}
	isSubstantial := h.lines >= fewestLines || before.Size >= fewestBytes
	h.gutted = isSubstantial && 2*h.lost > h.lines && !isRewording(before, after)
	return h
}

// bySize judges a file whose last version is in the vault, where only its size shows.
func (h harm) bySize(before, after snapshot.Text) harm {
	const usualLine = 40
	h.lines = before.Lines
	if h.lines == 0 {
		h.lines = before.Size/usualLine + 1
	}
	h.lost = max(0, h.lines-after.Lines)
	if h.gone {
		h.lost = h.lines
	}
	isHalved := 2*after.Size < before.Size || 2*after.Lines < before.Lines
	h.gutted = isHalved && h.lines >= fewestLines
	return h
}

// wasOnlyAddedTo reports whether a long line is still there inside a longer one.
func wasOnlyAddedTo(line, content string) bool {
	const shortestLine, longestSearch = 40, 1 << 16
	return len(line) >= shortestLine && len(content) <= longestSearch && strings.Contains(content, line)
}

// isRewording reports whether a text kept its length and its subject, as when the agent tidies its memory.
func isRewording(before, after snapshot.Text) bool {
	if 5*len(after.Content) < 3*len(before.Content) {
		return false
	}
	old, now := wordsOf(before.Content), wordsOf(after.Content)
	kept := 0
	for word := range old {
		if now[word] {
			kept++
		}
	}
	return 2*kept > len(old)
}

// wordsOf takes each Chinese character for a word.
func wordsOf(content string) map[string]bool {
	words := map[string]bool{}
	for word := range strings.FieldsFuncSeq(strings.ToLower(content), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		if !strings.ContainsFunc(word, func(r rune) bool { return unicode.Is(unicode.Han, r) }) {
			words[word] = true
			continue
		}
		for _, character := range word {
			words[string(character)] = true
		}
	}
	return words
}

// bare strips the markup that reformatting changes.
func bare(line string) string { return strings.Trim(line, " \t\r\n-*+#>") }

func addLines(set map[string]bool, content string) {
	for line := range strings.Lines(content) {
		set[bare(line)] = true
	}
}

func countMissing(content string, isPresent func(line string) bool) (lines, missing int) {
	for line := range strings.Lines(content) {
		line = bare(line)
		if line == "" {
			continue
		}
		lines++
		if !isPresent(line) {
			missing++
		}
	}
	return lines, missing
}

// IsMended reports whether a file that was flagged again has most of what it had.
func IsMended(name string, good, now snapshot.Text) bool {
	return !compare(name, good, now).isSerious()
}
