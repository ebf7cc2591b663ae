package secrets

import (
	"cmp"
	"slices"
	"strings"
)

// match is a secret in a document. For an encoded one, the span is that of the encoding.
type match struct {
	start, end  int
	rule, value string
}

// distinct keeps one of the sorted matches that are the same secret: the longest, by the most specific rule.
func distinct(matches []match) []match {
	kept := matches[:0]
	for _, m := range matches {
		if len(kept) > 0 {
			if last := &kept[len(kept)-1]; m.start < last.end && strings.Contains(last.value, m.value) {
				isGeneric := last.rule == passwordRule || last.rule == labelledRule
				if last.rule == unlabelledRule || (isGeneric && m.rule != unlabelledRule) {
					last.rule = m.rule
				}
				continue
			}
		}
		kept = append(kept, m)
	}
	return kept
}

// withoutSyntax sorts the matches, and drops each that is only another with the quotes, tags or separators around it.
func (s *search) withoutSyntax() []match {
	matches := s.matches
	slices.SortStableFunc(matches, func(a, b match) int { return cmp.Or(a.start-b.start, b.end-a.end) })
	var kept []match
	for i, m := range matches {
		end := i + 1
		for end < min(len(matches), i+8) && matches[end].start < m.end {
			end++
		}
		judged := m.rule == passwordRule || m.rule == labelledRule || m.rule == unlabelledRule
		if !judged || !slices.ContainsFunc(matches[i+1:end], func(inner match) bool { return s.onlyEncloses(m, inner) }) {
			kept = append(kept, m)
		}
	}
	return kept
}

func (s *search) onlyEncloses(outer, inner match) bool {
	if inner.end > outer.end || inner.end-inner.start == outer.end-outer.start {
		return false
	}
	before := s.text[outer.start:inner.start]
	v := s.text[inner.start:inner.end]
	after := s.text[inner.end:outer.end]
	around := before + after
	isOnlyPunctuation := len(around) >= 2 && hasOnly(around, "\"'`()<>,;.{}[]\\")
	if isOnlyPunctuation || inner.rule == urlPasswordRule {
		return true
	}
	opens := before == "" || strings.IndexByte("\"'`>(=", before[len(before)-1]) >= 0
	closes := after == "" || strings.IndexByte("\"'`<;,)\\", after[0]) >= 0
	isSetOff := opens && closes
	return isSetOff && len(v) >= 16 && isToken(v) && isMadeOfWords(strings.Map(lettersOnly, before+" "+after))
}
