package secrets

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"
)

// span is a range of a document.
type span struct{ start, end int }

// company is what the labels near a word allow it to be. It only keeps the candidates few: the network decides.
type company uint8

const (
	noLabel       company = iota // generated, or plainly made up as a password
	someLabel                    // the same, less strictly
	closeLabel                   // anything that mixes letters with digits or symbols
	nearPassword                 // anything but ordinary words
	afterPassword                // anything
)

// How far a label reaches, in bytes.
const (
	reachBefore = 160
	reachAfter  = 400
	reachClose  = 110
	reachPlain  = 64
)

// company returns that of a word close to such a label.
func (r role) company() company {
	if r <= pinRole {
		return nearPassword
	}
	return closeLabel
}

// labelsBefore counts the labels that start before at. They must be in order.
func (s *search) labelsBefore(at int) int {
	n, _ := slices.BinarySearchFunc(s.labels, at, func(l label, at int) int { return l.start - at })
	return n
}

// companyOf returns the company of a word.
func (s *search) companyOf(word span) company {
	next := s.labelsBefore(word.end)
	with := noLabel
	if next < len(s.labels) && s.labels[next].start-word.end < reachBefore {
		if with = someLabel; s.labels[next].start-word.end < reachPlain {
			with = s.labels[next].role.company()
		}
	}
	const enough = 16 // keeps a text of nothing but labels linear
	for _, l := range slices.Backward(s.labels[max(0, next-enough):next]) {
		switch distance := word.start - l.end; {
		case distance >= reachAfter:
			return with
		case l.role == passwordRole && distance < reachPlain:
			return afterPassword
		case l.role == passwordRole || distance < reachClose:
			with = max(with, l.role.company())
		default:
			with = max(with, someLabel)
		}
	}
	return with
}

// gatherCandidates finds, in order, the values that are worth asking the network about. Nearly all secrets have
// a digit, and digits are quick to find. The rest are long, or stand by a password's label.
func (s *search) gatherCandidates(longRuns []span) {
	for at, floor := nextDigit(s.text, 0), 0; at < len(s.text); at = nextDigit(s.text, floor) {
		word := s.rawWordAround(floor, at)
		if floor = word.end; word.end-word.start >= 4 && !inBlob(s.text, word) {
			s.proposeWithDigits(word)
		}
	}
	read := 0
	for _, run := range longRuns {
		if with := s.companyOf(run); run.start >= read && with != noLabel && isRandom(s.text[run.start:run.end]) && !inBlob(s.text, run) {
			word := s.rawWordAround(max(read, run.start-reachPlain), run.start)
			s.proposeWord(word, with)
			read = word.end
		}
	}
	s.proposeByLabels()
	slices.SortFunc(s.candidates, func(a, b span) int { return cmp.Or(a.start-b.start, b.end-a.end) })
	s.candidates = slices.Compact(s.candidates)
}

// proposeByLabels reads the text by each label that may lead to a value, and no part of it twice in the same way.
func (s *search) proposeByLabels() {
	var around, after, grouped int
	for _, l := range s.labels {
		switch {
		case l.role == cueRole || l.role != passwordRole && !s.introduces(l) || inBlob(s.text, span{l.start, l.end}):
			continue
		case l.role == passwordRole:
			around = s.proposeAround(l, around)
		case l.end >= max(around, after):
			after = s.proposeAfter(l)
		}
		if l.role != pinRole && l.role != loginRole {
			s.proposeVerbatim(l)
		}
		grouped = s.proposeGroups(max(grouped, l.start-reachPlain), l.end+reachClose)
	}
}

func (s *search) proposeWithDigits(word span) {
	// Most words with a digit are numbers, times and versions.
	letters, digits, run := 0, 0, 0
	for _, c := range []byte(s.text[word.start:word.end]) {
		if run++; !isDigit(c) {
			run = 0
		}
		if digits = max(digits, run); isLetter(c) {
			letters++
		}
	}
	if letters == 0 && digits < 4 && word.end-word.start < 8 {
		return
	}
	with := s.companyOf(word)
	unquotedCode := s.kind == codeFile && (word.start == 0 || !isQuote(s.text[word.start-1]))
	switch {
	case with == noLabel && (letters < 2 || word.end-word.start < 7 || unquotedCode || s.depth > 0):
	case with < closeLabel && word.end-word.start < 20 && amidNoise(s.text, word):
	case with == someLabel && (letters == 0 && (digits < 6 || s.kind != noteFile) || unquotedCode && word.end-word.start < 16):
	default:
		s.proposeWord(word, with)
	}
}

// amidNoise reports whether a word has control bytes near it, as those that turn up by chance in a photo do.
func amidNoise(text string, word span) bool {
	around := text[max(0, word.start-24):min(len(text), word.end+24)]
	return !consistsOf(around, func(c byte) bool { return c >= ' ' || c == '\n' || c == '\t' || c == '\r' || c == '\x1b' })
}

// proposeAround offers the words and phrases around a password's label, beyond read. It returns how far it read.
func (s *search) proposeAround(l label, read int) int {
	at := read
	if from := l.start - reachPlain; from > read {
		at = rawChars.end(s.text[:l.start], from)
	}
	for until := min(len(s.text), l.end+reachClose); at < until; at++ {
		if !rawChars[s.text[at]] {
			continue
		}
		word := s.rawWordAround(at, at)
		with := nearPassword
		if word.end >= l.end && word.start-l.end < reachPlain || word.end < l.start && word.end-word.start >= 14 {
			with = afterPassword
			s.proposePhrase(word.start)
		}
		s.proposeWord(word, with)
		at = word.end
	}
	return at
}

// introduces reports whether a label leads straight to a value.
func (s *search) introduces(l label) bool {
	text := s.text[:min(len(s.text), l.end+reachPlain)]
	rest := text[keyChars.end(text, l.end):]
	return l.start < l.end && text[l.start] >= utf8.RuneSelf || rest != "" && (rest[0] >= utf8.RuneSelf || strings.IndexByte(`:=("`, rest[0]) >= 0) ||
		strings.HasPrefix(rest, " = ") || strings.HasPrefix(rest, " is ")
}

// proposeAfter offers the next few words on a label's line: enough for a user name and a password. It returns where the first ends.
func (s *search) proposeAfter(l label) (read int) {
	for at, words := l.end, 0; words < 4 && at < min(len(s.text), l.end+reachPlain) && s.text[at] != '\n'; at++ {
		if isAlnum(s.text[at]) {
			word := s.rawWordAround(l.end, at)
			if raw := s.text[word.start:word.end]; len(raw) >= 8 && (hasDigitOrSymbol(raw) || !isMadeOfWords(raw)) {
				s.proposeWord(word, closeLabel)
			}
			if at, words = max(at, word.end-1), words+1; words == 1 || word.end-word.start > reachPlain {
				read = word.end
			}
		}
	}
	return read
}

// proposeGroups offers the random groups of four that start between at and until. It returns how far it read.
func (s *search) proposeGroups(at, until int) int {
	text := s.text[:min(len(s.text), until+longestPhrase)]
	for ; at < until && at+19 <= len(text); at++ {
		if gap := text[at+4]; gap != text[at+9] || gap != text[at+14] || gap != ' ' && gap != '-' || !startsWord(text, at) {
			continue
		}
		if length := groupedLength(text[at:]); isDrawnGroups(text[at : at+length]) {
			s.propose(span{at, at + length}, afterPassword)
			at += length
		}
	}
	return at
}

// propose keeps a value for judging, if it could be a secret in such company.
func (s *search) propose(value span, with company) {
	v, rest := s.text[value.start:value.end], s.text[value.end:]
	if len(v) < 4 || with < afterPassword && s.isAssignedToID(value.start) || s.isAllowance(value) || !s.suits(value, with) {
		return
	}
	cutShort := strings.HasPrefix(rest, "…") || strings.HasPrefix(rest, "•")
	if !cutShort && !isMasked(v) && !isReference(v) && !isLocation(v) && !isPublic(v) && (!isDate(v) || with >= nearPassword && isDigits(v)) {
		s.candidates = append(s.candidates, value)
	}
}

// isAllowance matches a Digest as an allow list stores it, whatever the words in the path beside it.
func (s *search) isAllowance(value span) bool {
	v := s.text[value.start:value.end]
	return len(v) == 32 && strings.HasSuffix(s.text[:value.start], "\nallow ") && strings.HasPrefix(s.text[value.end:], ` "`) && isHex(v)
}

// isAssignedToID matches "request_id": and its like, of which logs and lockfiles have a great many.
func (s *search) isAssignedToID(at int) bool {
	end, assigned := at, false
	for end > max(0, at-5) && !isAlnum(s.text[end-1]) && s.text[end-1] != '\n' {
		end--
		assigned = assigned || s.text[end] == ':' || s.text[end] == '='
	}
	if !assigned || end < 2 || !isLetter(s.text[end-1]) {
		return false
	}
	start, _ := wordAround(s.text[:end], end-1)
	name := s.text[start:end]
	return slices.ContainsFunc(idNames[:], func(id string) bool { return len(name) == len(id) && hasPrefixFold(name, id) })
}

var idNames = [...]string{"id", "uuid", "sha", "commit", "digest", "checksum", "integrity"}

func (s *search) suits(value span, with company) bool {
	v := s.text[value.start:value.end]
	switch {
	case !hasDigitOrSymbol(v) && (with < closeLabel && len(v) < 20 || isMadeOfWords(v)):
		return with >= nearPassword && s.wordsSuit(value, with)
	case with == afterPassword:
		return true
	case isName(v):
		return false
	case isNumber(v):
		return with == nearPassword || with > noLabel && len(v) >= 6 && len(v) <= 8 && s.kind == noteFile
	case with == nearPassword:
		return len(v) >= 6
	case with == closeLabel:
		return len(v) >= 6 && (strength(v) >= 1 || len(v) >= 12 && (isRandom(v) || strings.Contains(v, "%")))
	case with == someLabel:
		return len(v) >= 6 && (len(v) >= 16 || !isHex(v)) && (isToken(v) || strength(v) >= 2)
	case isHex(strings.TrimPrefix(strings.TrimLeft(v, "$-"), "0x")) || isUUID(v): // with nothing to say otherwise, a hash or an id
		return len(v) == 32 && s.kind == codeFile
	}
	inPath := value.start > 0 && (s.text[value.start-1] == '/' || s.text[value.start-1] == '#')
	return len(v) >= 7 && (s.kind == noteFile || isMixedCase(v) || s.kind == codeFile && len(v) <= 40) && (len(v) >= 24 || !inPath) && (isToken(v) || strength(v) >= 2)
}

// wordsSuit reports whether ordinary words stand where a password would.
func (s *search) wordsSuit(value span, with company) bool {
	v := s.text[value.start:value.end]
	if len(v) >= 16 && s.kind == noteFile && strings.Count(v, "-") >= 3 {
		return true // a chain of them
	}
	if with != afterPassword || len(v) < 6 || roleOf(v) != plainRole {
		return false
	}
	// Dots, slashes and underscores join the words of a name, and so do capitals after a small letter.
	if strings.ContainsAny(v, "./_") || isLower(v[0]) && isMixedCase(v) && !strings.Contains(v, " ") {
		return s.followsLabel(value.start)
	}
	return len(v) >= 14 || s.followsLink(value.start) && endsClause(s.text[value.end:])
}

// followsLabel reports whether nothing but a mark or two lies between a password's label and at.
func (s *search) followsLabel(at int) bool {
	next := s.labelsBefore(at + 1)
	return next > 0 && s.labels[next-1].role == passwordRole && s.labels[next-1].end <= at && at-s.labels[next-1].end <= 8
}

// isNumber matches digits as PINs and recovery codes are written.
func isNumber(v string) bool { return isDigit(v[0]) && strings.Trim(v, "0123456789-#") == "" }

func endsClause(rest string) bool {
	rest = strings.TrimLeft(rest[:min(len(rest), 8)], " ")
	return rest == "" || rest[0] >= utf8.RuneSelf || !isAlnum(rest[0])
}
