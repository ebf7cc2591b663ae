package secrets

import (
	"strings"
	"unicode/utf8"
)

var (
	// A raw word ends at white space, a quote or a list's separator.
	rawChars = charsetOf("!#$%&()*+-./:<=>?@[]^_{}~")
	// It falls into pieces at the marks of syntax, which a password may have as well.
	pieceChars = charsetOf("!#$%*+-.@^_~")
)

const longestPhrase = 72

// rawWordAround returns the raw word that covers at, and starts no earlier than floor.
func (s *search) rawWordAround(floor, at int) span {
	start := rawChars.start(s.text, floor, at)
	if afterEscape(s.text, start+1) {
		start++
	}
	return span{start, rawChars.end(s.text[:min(len(s.text), at+maxToken)], at)}
}

// proposeWord offers a raw word's pieces and, in case those marks are part of a password, its value as a whole.
func (s *search) proposeWord(word span, with suspicion) {
	raw := s.text[word.start:word.end]
	if len(raw) < 4 || strings.HasSuffix(s.text[:word.start], "\n```") {
		return
	}
	if alnumChars.holds(raw) {
		s.propose(word, with)
		return
	}
	raw, _, _ = strings.Cut(raw, "{{") // a template gives the value
	if n := strings.LastIndexByte(raw, '&'); n >= 0 && len(raw)-n <= 7 && strings.HasPrefix(s.text[word.end:], ";") {
		raw = raw[:n] // an HTML entity
	}
	end := word.start + len(raw)
	if value := word.start + nameLength(raw); pieceChars.end(s.text[:end], value) < end {
		whole := s.trimmed(value, end)
		if n := parameterAt(s.text[whole.start:whole.end]); n >= 0 {
			whole.end = whole.start + n
		}
		v := s.text[whole.start:whole.end]
		encoded := len(v) >= 20 && paddedBase64.holds(v) && isEvenlyRandom(v) && !roleOf(v[:alnumChars.end(v, 0)]).isLabel()
		isShortAndClose := len(v) <= 48 && with >= closeLabel
		if encoded || isShortAndClose || (with >= someLabel && isToken(v)) {
			s.propose(whole, with)
		}
		if encoded {
			end = value
		}
	}
	for at := word.start; at < end; at++ {
		from := at
		at = pieceChars.end(s.text[:end], at)
		piece := s.text[from:at]
		if len(piece) < 4 || strings.HasSuffix(s.text[:from], "${") {
			continue
		}
		if with >= closeLabel || len(piece) >= 20 || hasDigitOrSymbol(piece) {
			s.proposePiece(from, at, with)
		}
	}
}

// proposePiece offers a piece or its parts: those of user----password, of name%3Dvalue, and what comes before @host.
func (s *search) proposePiece(start, end int, with suspicion) {
	piece := s.text[start:end]
	if n := strings.Index(piece, "----"); n >= 0 && len(piece) < 200 {
		s.proposePiece(start, start+n, with)
		s.proposePiece(end-len(strings.TrimLeft(piece[n:], "-")), end, with)
		return
	}
	if n := strings.Index(piece, "%3D"); n > 0 && n+3+16 < len(piece) && len(piece) < 400 { // a link inside a link
		value, _, _ := strings.Cut(piece[n+3:], "%26")
		s.propose(span{start + n + 3, start + n + 3 + len(value)}, with)
	}
	if n := strings.LastIndexByte(piece, '@'); n >= 0 && s.isUserInfo(span{start, end}, n) {
		end = start + n
	}
	s.propose(s.trimmed(start, end), with)
}

var nameChars = charsetOf("_-.*$<[{")

// nameLength returns the length of what names the value in name=value, name:value, name(value or <name>value.
func nameLength(raw string) (length int) {
	for {
		end := nameChars.end(raw, length)
		hasSeparator := end+1 < len(raw) && strings.IndexByte("=:>(", raw[end]) >= 0
		if end-length > 48 || !hasSeparator || startsWithOneOf(raw[end:], "://", "==") {
			return length
		}
		if assigned := raw[end] == '=' && length == 0; !assigned && !isMadeOfWords(strings.Trim(raw[length:end], "*$<[{")) {
			return length
		}
		length = end + 1
	}
}

// trimmed leaves off the punctuation and markup around a value.
func (s *search) trimmed(start, end int) span {
	v, _, _ := strings.Cut(s.text[start:end], "</")
	v, _, _ = strings.Cut(v, "](")
	if len(v) < 4 || (isAlnum(v[0]) && isAlnum(v[len(v)-1])) {
		return span{start, start + len(v)}
	}
	switch sentence := strings.TrimRight(v, "."); {
	case strings.HasPrefix(v, "**") && v[2] != '*':
		v, start = v[2:], start+2
	case strings.HasPrefix(v, "-p") && len(v) >= 8 && start > 0 && s.text[start-1] == ' ': // as mysql takes one
		v, start = v[2:], start+2
	case v[0] == '(', v[0] == '-' && start > 0 && s.text[start-1] == ':': // ${NAME:-value}
		v, start = v[1:], start+1
	case isEmphasised(sentence):
		v, start = sentence[1:len(sentence)-1], start+1
	}
	v = strings.TrimRight(v, ":")
	if !strings.HasSuffix(v, "...") {
		v = strings.TrimRight(v, ".")
	}
	if !strings.HasSuffix(v, "***") {
		v = strings.TrimSuffix(v, "**")
	}
	if !strings.ContainsAny(v, "([{") {
		v = strings.TrimRight(v, ")]}")
	}
	return span{start, start + len(v)}
}

const longestVerbatim = 130

// proposeVerbatim offers the first words after a label just as they stand, for a password may hold any character.
func (s *search) proposeVerbatim(l label) {
	text := s.text[:min(len(s.text), l.end+reachPlain+longestVerbatim)]
	at := wordChars.end(text, l.end)
	if rest := strings.TrimLeft(text[at:], `"'*]`); rest != "" && (rest[0] == ':' || rest[0] == '=') {
		at = len(text) - len(rest) + 1
	}
	for words := 0; words < 5 && at < min(len(text), l.end+reachPlain) && text[at] != '\n'; {
		length := strings.IndexFunc(text[at:], endsVerbatim)
		if length < 0 {
			length = len(text) - at
		} else if length == 0 {
			_, size := utf8.DecodeRuneInString(text[at:])
			at += size
			continue
		}
		value := unquoted(text, span{at, at + length})
		v := text[value.start:value.end]
		isGivenAsPassword := l.role == passwordRole && s.followsLink(at)
		if isScrambled(v) || (isGivenAsPassword && (isMarkedWord(v) || isMashed(v))) {
			s.candidates = append(s.candidates, value)
		}
		at, words = at+length, words+1
	}
}

// unquoted leaves off a word's quotes, with the brackets that close after them, or else the end of its sentence.
func unquoted(text string, word span) span {
	raw := text[word.start:word.end]
	if v := strings.TrimRight(raw, ",;.)]}"); len(v) > 2 && isQuote(v[0]) && v[len(v)-1] == v[0] {
		return span{word.start + 1, word.start + len(v) - 1}
	}
	if v := strings.TrimRight(raw, ",;."); !isScrambled(raw) || pieceChars.holds(v) {
		word.end = word.start + len(v)
	}
	return word
}

// endsVerbatim matches white space, and all but ASCII and the accents and signs of European keyboards.
func endsVerbatim(r rune) bool {
	isBeyondLatin := r > 'ſ' && r != '€'
	isInvisible := r <= ' ' || (r >= 0x7f && r <= 0xa0)
	return isInvisible || isBeyondLatin
}

// isMarkedWord matches letters and digits with marks among them that would part them or make them look like a name or an address.
func isMarkedWord(v string) bool {
	hasLettersAndDigits := len(v) >= 6 && len(v) <= 32 && isLetter(v[0]) && nextDigit(v, 0) < len(v)
	if !hasLettersAndDigits || isMasked(v) || strings.ContainsAny(v[len(v)-1:], `)]}>"'*`+"`") {
		return false
	}
	isMarkup := containsOneOf(v, "<", ",", ";", "{", `\n`, `":`) || strings.Count(v, `"`) > 1
	if isMarkup || hasSyntax(v) || strings.Count(v, "/") > 1 {
		return false
	}
	return !pieceChars.holds(v) || isLocation(v) || isReference(v)
}

// parameterAt returns where v goes on to a link's next parameter, or -1.
func parameterAt(v string) int {
	n := strings.IndexByte(v, '&')
	if n < 0 {
		return -1
	}
	end := wordChars.end(v, n+1)
	isName := end >= n+3 && isLower(v[n+1]) && isLower(v[n+2])
	if !isName || !strings.HasPrefix(v[end:], "=") {
		return -1
	}
	return n
}

// proposePhrase offers several words as one value: a quotation, groups of four, or all of a clause that follows a link.
func (s *search) proposePhrase(start int) {
	if strings.HasPrefix(s.text[start:], "**") {
		start += 2
	}
	text := s.text[start:min(len(s.text), start+longestPhrase)]
	length := groupedLength(text)
	if lead := s.text[max(0, start-2):start]; lead != "" && isQuote(lead[len(lead)-1]) && !isAlnum(lead[0]) {
		length = max(0, strings.IndexByte(text, lead[len(lead)-1]))
	} else if length == 0 && s.followsLink(start) {
		length = clauseLength(text)
	}
	v := strings.TrimRight(text[:length], `.*\`)
	if len(v) >= 8 && !containsOneOf(v, ": ", `\n`) && !rawChars.holds(v) && isPrintable(v) {
		s.propose(span{start, start + len(v)}, afterPassword)
	}
}

// clauseLength returns the length of the three or more words that text starts with, if they end within it
// and do not just go on with the sentence.
func clauseLength(text string) int {
	end, words := pieceChars.end(text, 0), 1
	goesOn := func() bool {
		return end+1 < len(text) && text[end] == ' ' && text[end-1] != '.' && isAlnum(text[end+1])
	}
	for ; end > 0 && goesOn(); words++ {
		end = pieceChars.end(text, end+1)
	}
	if words < 3 || end >= longestPhrase-1 {
		return 0
	}
	first := roleOf(text[:alnumChars.end(text, 0)])
	if isLower(text[0]) && roles(prepositionRole, grammarRole).has(first) {
		return 0
	}
	return end
}

// followsLink reports whether something that may introduce a value, such as a colon or "is", comes just before at.
func (s *search) followsLink(at int) bool {
	lead := strings.TrimRight(s.text[max(0, at-16):at], " \t*")
	if lead == "" {
		return true
	}
	if last := lead[len(lead)-1]; !isLetter(last) {
		return last != '.' && last != ',' && (!isQuote(last) || s.text[at-1] != ' ')
	}
	start, _ := wordAround(lead, len(lead)-1)
	r := roleOf(lead[start:])
	return r == linkRole || r == passwordRole || r == entryRole
}

// isUserInfo reports whether a piece is what a link has around its @, which is at offset n.
func (s *search) isUserInfo(piece span, n int) bool {
	if piece.start == 0 || strings.IndexByte("/:", s.text[piece.start-1]) < 0 {
		return false
	}
	v := s.text[piece.start:piece.end]
	hasNoHost := n == len(v)-1 && strings.HasPrefix(s.text[piece.end:], "/")
	return hasNoHost || isLocation(v) || isConstantName(v[n+1:])
}

// isEmphasised matches Markdown's _word_ and *word*.
func isEmphasised(v string) bool {
	return len(v) > 2 && startsWithOneOf(v, "_", "*") && v[0] != v[1] && v[len(v)-1] == v[0]
}
