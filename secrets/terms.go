package secrets

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// term is a unit of the text around a value: a word or part of a name, a Chinese word or character, or a mark.
type term struct {
	hash     uint32
	at       int32
	role     role
	joined   bool // it continues the name before it, as "key" does in api_key
	capitals bool
}

func (t term) isWord() bool { return t.role < generatedRole }

// namesKind reports whether a term says what kind of thing a value is.
func (t term) namesKind() bool { return t.role.isLabel() || t.role == identifierRole }

// coarse returns a word's role, or a mark itself.
func (t term) coarse() uint32 {
	if t.role >= markRole {
		return t.hash + 32
	}
	return uint32(t.role)
}

// termAt returns a term, or a line break beyond either end.
func termAt(terms []term, i int) term {
	if i < 0 || i >= len(terms) {
		return term{hash: '\n', role: newlineRole}
	}
	return terms[i]
}

func firstTelling(terms []term) role {
	if i := slices.IndexFunc(terms, term.namesKind); i >= 0 {
		return terms[i].role
	}
	return plainRole
}

func lastTelling(terms []term) role {
	for _, t := range slices.Backward(terms) {
		if t.namesKind() {
			return t.role
		}
	}
	return plainRole
}

// appendTerms splits text into terms. Spaces, quotes and emphasis are dropped, and full-width marks read as plain ones,
// so that the ways of writing one thing come out alike.
func appendTerms(terms []term, text string) []term {
	words := theLexicon()
	for at := 0; at < len(text); {
		switch c := text[at]; {
		case c == ' ':
			at++
		case isAlnum(c):
			terms, at = appendName(terms, words, text, at)
		case c == '\\' && at+1 < len(text) && afterEscape(text, at+2):
			if text[at+1] == 'n' {
				terms = appendMark(terms, '\n', at)
			}
			at += 2
		default:
			r, size := utf8.DecodeRuneInString(text[at:])
			isForeignLetter := r >= utf8.RuneSelf && unicode.IsLetter(r)
			if isForeignLetter || r == '🔑' {
				word, role := chineseWordAt(words, text[at:])
				terms, size = append(terms, term{hash: hashWord(word), at: int32(at), role: role}), len(word)
			} else {
				terms = appendMark(terms, r, at)
			}
			at += size
		}
	}
	return terms
}

// appendName appends the parts of the name at start, such as smtp.apiKey-2, and returns where it ends.
func appendName(terms []term, words *lexicon, text string, start int) ([]term, int) {
	add := func(at int, hash uint32, r role) {
		if last := len(terms) - 1; at > start && r >= generatedRole && !terms[last].isWord() { // a UUID or a date is one term
			r = min(r, terms[last].role)
			terms[last].hash, terms[last].role = uint32(r), r
			return
		}
		terms = append(terms, term{hash, int32(at), r, at > start, at+1 < len(text) && isUpper(text[at]) && isUpper(text[at+1])})
	}
	for at := start; ; at++ {
		end := alnumChars.end(text, at)
		if isGeneratedRun(text[at:end]) {
			add(at, uint32(generatedRole), generatedRole)
			at = end
		}
		for from := at; at < end; from = at {
			if isDigit(text[at]) {
				for at < end && isDigit(text[at]) {
					at++
				}
				add(from, uint32(numberRole), numberRole)
				continue
			}
			at = wordEndAt(text, at)
			hash := hashWord(text[from:at])
			add(from, hash, words.english(text[from:at], hash))
		}
		if at+1 >= len(text) || !keyChars[text[at]] || !isAlnum(text[at+1]) {
			return terms, at
		}
	}
}

// appendMark appends a mark. A run of line breaks, stops or assignments is one.
func appendMark(terms []term, r rune, at int) []term {
	mark, role := readMark(r)
	repeatsLast := role > markRole && len(terms) > 0 && terms[len(terms)-1].role == role
	if role == plainRole || repeatsLast {
		return terms
	}
	return append(terms, term{hash: uint32(mark), at: int32(at), role: role})
}

// chineseWordAt returns the longest known word that text starts with, or else its first character.
func chineseWordAt(words *lexicon, text string) (word string, r role) {
	for n, end := 0, 0; n < longestChineseWord && end < len(text) && text[end] >= utf8.RuneSelf; n++ {
		_, size := utf8.DecodeRuneInString(text[end:])
		end += size
		if known := words.role(hashWord(text[:end])); known != plainRole || n == 0 {
			word, r = text[:end], known
		}
	}
	return word, r
}

// readMark returns the mark that r stands for, or plainRole for one that is dropped.
func readMark(r rune) (rune, role) {
	if r >= '！' && r <= '～' {
		r -= '！' - '!'
	}
	switch r {
	case '\n':
		return r, newlineRole
	case ':', '=', '|':
		return r, assignmentRole
	case '→', '—', '–':
		return '-', markRole
	case '.', '。', ';', '!':
		return '.', stopRole
	case '、':
		return ',', markRole
	case '"', '\'', '`', '*', '\\', '\r', '\t', '　', '\u00a0', '\ufeff', '“', '”', '‘', '’', '「', '」', '『', '』', '【', '】':
		return r, plainRole
	}
	if r < ' ' || r == utf8.RuneError {
		r = 0x7f // any sign of binary data
	}
	return r, markRole
}

// wordEndAt returns where the word that starts at at ends, split at changes of case as in apiKey or APIKey.
func wordEndAt(text string, at int) int {
	for at++; at < len(text) && continuesWord(text, at); {
		at++
	}
	return at
}

func continuesWord(text string, at int) bool {
	a, b := text[at-1], text[at]
	if !isUpper(a) || !isUpper(b) {
		return isLetter(a) && isLower(b)
	}
	startsNextWord := at+1 < len(text) && isLower(text[at+1]) // the K of APIKey
	return !startsNextWord
}

// wordAround returns the word that covers at, or as much of it as any real word has.
func wordAround(text string, at int) (start, end int) {
	const longest = 32
	for start = at; start > max(0, at-longest) && continuesWord(text, start) && !afterEscape(text, start); {
		start--
	}
	return start, wordEndAt(text[:min(len(text), at+longest)], at)
}

// splitWords returns v's words in lower case.
func splitWords(v string) []string {
	var words []string
	for at := 0; at < len(v); at++ {
		if isLetter(v[at]) {
			end := wordEndAt(v, at)
			words, at = append(words, strings.ToLower(v[at:end])), end-1
		}
	}
	return words
}

// isGeneratedRun matches letters and digits that are no word: a hash, or something random.
func isGeneratedRun(run string) bool {
	if len(run) >= 7 && isHex(run) && !isDigits(run) {
		return true
	}
	return len(run) >= 12 && !consistsOf(run, isLower) && isRandom(run)
}
