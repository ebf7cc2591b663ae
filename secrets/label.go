package secrets

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// label is a word that may announce a credential.
type label struct {
	start, end int
	role       role
}

// indexLabels makes a search note every label.
func indexLabels(index *keywordIndex) {
	literal := func(word string, r role) {
		index.add(word, func(s *search, at int) { s.noteLabel(label{at, at + len(word), r}) })
		if word[0] >= utf8.RuneSelf {
			addEncodedLabel(index, word)
		}
	}
	// These start too many other words, or do not read as one.
	literal(" pat ", keyRole)
	literal("pat:", keyRole)
	literal("wifi", loginRole)
	literal("wi-fi", loginRole)
	for _, word := range [...]string{"p/w", "密 码", "密　码"} {
		literal(word, passwordRole)
	}
	var english []string
	for r := passwordRole; r.isLabel(); r++ {
		for word := range strings.FieldsSeq(vocabulary[r]) {
			if word[0] < utf8.RuneSelf {
				english = append(english, word)
			} else {
				literal(word, r)
			}
		}
	}
	slices.Sort(english)
	stem := "-"
	for _, word := range english {
		if len(word) == 2 { // too short to be a keyword alone
			for _, next := range [...]string{":", "=", "是", "为", "：", "＝"} {
				index.add(word+next, (*search).englishLabel)
			}
			for _, around := range [...]string{" _ ", "\n_ ", `"_"`, "*_*", "_\"", "_ ="} {
				index.add(strings.Replace(around, "_", word, 1), (*search).englishLabel)
			}
		} else if !strings.HasPrefix(word, stem) { // "pass" leads to "password" too
			stem = word
			index.add(word, (*search).englishLabel)
		}
	}
}

func (s *search) englishLabel(at int) {
	start, end := wordAround(s.text, at+1)
	if n := len(s.labels); n > 0 && s.labels[n-1].start == start {
		return
	}
	r := roleOf(s.text[start:end])
	if r == passwordRole && isVerb(s.text, start, end) {
		r = cueRole
	}
	if r.isLabel() {
		s.noteLabel(label{start, end, r})
	}
}

// isVerb matches "pass" as manuals mostly use it, before a word, an option or code.
func isVerb(text string, start, end int) bool {
	endsLongerWord := start > 0 && wordChars[text[start-1]]
	if end-start != 4 || endsLongerWord || !hasPrefixFold(text[start:], "pass ") {
		return false
	}
	next := text[end+1 : alnumChars.end(text[:min(len(text), end+16)], end+1)]
	r := roleOf(next)
	return strings.HasPrefix(text[end:], " `-") || r == grammarRole || r == aboutRole || r == identifierRole
}

func (s *search) noteLabel(l label) { s.labels = append(s.labels, l) }
