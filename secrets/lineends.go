package secrets

import "strings"

const byteOrderMark = "\ufeff"

// withPlainLineEnds makes a text read the same however it was saved, which matters as distances are in bytes.
func withPlainLineEnds(text string) string {
	text = strings.TrimPrefix(text, byteOrderMark)
	if !strings.Contains(text, "\r") || strings.Contains(text, "\x00") {
		return text
	}
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
}

// restorePlaces moves matches, which are in order, from a text to the original with its mark and carriage returns.
func restorePlaces(matches []match, text, original string) {
	from, to := 0, len(original)-len(strings.TrimPrefix(original, byteOrderMark))
	shortened := len(text) < len(original)-to
	advance := func(at, by int) int {
		for ; by > 0; by-- {
			if shortened && strings.HasPrefix(original[at:], "\r\n") {
				at++
			}
			at++
		}
		return at
	}
	for i, m := range matches {
		from, to = m.start, advance(to, m.start-from)
		matches[i].start, matches[i].end = to, advance(to, m.end-m.start)
		if m.value == text[m.start:m.end] {
			matches[i].value = original[to:matches[i].end]
		}
	}
}
