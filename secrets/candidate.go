package secrets

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"
)

// span is a range of a document.
type span struct{ start, end int }

// suspicion is how strongly the labels near a word suggest a secret, and so which words are candidates. The network decides.
type suspicion uint8

const (
	noLabel       suspicion = iota // generated, or plainly made up as a password
	someLabel                      // the same, less strictly
	closeLabel                     // anything that mixes letters with digits or symbols
	nearPassword                   // anything but ordinary words
	afterPassword                  // anything
)

// How far a label reaches, in bytes.
const (
	reachBefore = 160
	reachAfter  = 400
	reachClose  = 110
	reachPlain  = 64
)

// suspicion returns that of a word close to such a label.
func (r role) suspicion() suspicion {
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

// suspicionOf returns how suspicious the labels around a word make it.
func (s *search) suspicionOf(word span) suspicion {
	next := s.labelsBefore(word.end)
	with := noLabel
	if next < len(s.labels) && s.labels[next].start-word.end < reachBefore {
		with = someLabel
		if s.labels[next].start-word.end < reachPlain {
			with = s.labels[next].role.suspicion()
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
			with = max(with, l.role.suspicion())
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
		floor = word.end
		if word.end-word.start >= 4 && !inBlob(s.text, word) {
			s.proposeWithDigits(word)
		}
	}
	read := 0
	for _, run := range longRuns {
		if with := s.suspicionOf(run); run.start >= read && with != noLabel && isRandom(s.text[run.start:run.end]) && !inBlob(s.text, run) {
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
		case l.role == cueRole, l.role != passwordRole && !s.introduces(l), inBlob(s.text, span{l.start, l.end}):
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
	var letters, digits, run int
	for _, c := range []byte(s.text[word.start:word.end]) {
		run++
		if !isDigit(c) {
			run = 0
		}
		digits = max(digits, run)
		if isLetter(c) {
			letters++
		}
	}
	if letters == 0 && digits < 4 && word.end-word.start < 8 {
		return
	}
	with := s.suspicionOf(word)
	unquotedCode := s.kind == codeFile && (word.start == 0 || !isQuote(s.text[word.start-1]))
	length := word.end - word.start
	isTooPlain := letters < 2 || length < 7
	isUnlikelyNumber := letters == 0 && (digits < 6 || s.kind != noteFile)
	isShortName := unquotedCode && length < 16
	switch {
	case with == noLabel && (isTooPlain || unquotedCode || s.depth > 0):
	case with < closeLabel && length < 20 && amidNoise(s.text, word):
	case with == someLabel && (isUnlikelyNumber || isShortName):
	default:
		s.proposeWord(word, with)
	}
}

// amidNoise reports whether a word has control bytes near it, as those that turn up by chance in a photo do.
func amidNoise(text string, word span) bool {
	around := text[max(0, word.start-24):min(len(text), word.end+24)]
	return !consistsOf(around, func(c byte) bool { return c >= ' ' || isLayout(rune(c)) || c == '\x1b' })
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
		comesSoonAfter := word.end >= l.end && word.start-l.end < reachPlain
		isLongAndBefore := word.end < l.start && word.end-word.start >= 14
		if comesSoonAfter || isLongAndBefore {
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
	isChinese := l.start < l.end && text[l.start] >= utf8.RuneSelf
	hasMark := rest != "" && (rest[0] >= utf8.RuneSelf || strings.IndexByte(`:=("`, rest[0]) >= 0)
	return isChinese || hasMark || strings.HasPrefix(rest, " = ") || strings.HasPrefix(rest, " is ")
}

// proposeAfter offers the next few words on a label's line: enough for a user name and a password. It returns where the first ends.
func (s *search) proposeAfter(l label) (read int) {
	for at, words := l.end, 0; words < 4 && at < min(len(s.text), l.end+reachPlain) && s.text[at] != '\n'; at++ {
		if isAlnum(s.text[at]) {
			word := s.rawWordAround(l.end, at)
			if raw := s.text[word.start:word.end]; len(raw) >= 8 && (hasDigitOrSymbol(raw) || !isMadeOfWords(raw)) {
				s.proposeWord(word, closeLabel)
			}
			at, words = max(at, word.end-1), words+1
			if words == 1 || word.end-word.start > reachPlain {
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
		gap := text[at+4]
		hasEvenGaps := isGroupGap(gap) && gap == text[at+9] && gap == text[at+14]
		if !hasEvenGaps || !startsWord(text, at) {
			continue
		}
		if length := groupedLength(text[at:]); isDrawnGroups(text[at : at+length]) {
			s.propose(span{at, at + length}, afterPassword)
			at += length
		}
	}
	return at
}

// propose keeps a value for judging, if it could be a secret at that level of suspicion.
func (s *search) propose(value span, with suspicion) {
	v, rest := s.text[value.start:value.end], s.text[value.end:]
	if len(v) < 4 || (with < afterPassword && s.isAssignedToID(value.start)) {
		return
	}
	if s.isAllowance(value) || !s.suits(value, with) {
		return
	}
	cutShort := strings.HasPrefix(rest, "…") || strings.HasPrefix(rest, "•")
	mayBeBirthday := with >= nearPassword && isDigits(v)
	if !cutShort && !isHarmless(v) && (mayBeBirthday || !isDate(v)) {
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

func (s *search) suits(value span, with suspicion) bool {
	v := s.text[value.start:value.end]
	isShortAndFar := with < closeLabel && len(v) < 20
	switch {
	case !hasDigitOrSymbol(v) && (isShortAndFar || isMadeOfWords(v)):
		return with >= nearPassword && s.wordsSuit(value, with)
	case with == afterPassword:
		return true
	case isName(v):
		return false
	case isNumber(v):
		mayBePIN := len(v) >= 6 && len(v) <= 8 && s.kind == noteFile
		return with == nearPassword || (with > noLabel && mayBePIN)
	case with == nearPassword:
		return len(v) >= 6
	case with == closeLabel:
		return len(v) >= 6 && (strength(v) >= 1 || isLongAndOpaque(v))
	case with == someLabel:
		isShortHash := len(v) < 16 && isHex(v)
		return len(v) >= 6 && !isShortHash && looksIssued(v)
	case isHex(strings.TrimPrefix(strings.TrimLeft(v, "$-"), "0x")) || isUUID(v): // with nothing to say otherwise, a hash or an id
		return len(v) == 32 && s.kind == codeFile
	}
	inPath := value.start > 0 && (s.text[value.start-1] == '/' || s.text[value.start-1] == '#')
	isPathPart := inPath && len(v) < 24
	fitsFile := s.kind == noteFile || isMixedCase(v) || (s.kind == codeFile && len(v) <= 40)
	return len(v) >= 7 && fitsFile && !isPathPart && looksIssued(v)
}

// wordsSuit reports whether ordinary words stand where a password would.
func (s *search) wordsSuit(value span, with suspicion) bool {
	v := s.text[value.start:value.end]
	if len(v) >= 16 && s.kind == noteFile && strings.Count(v, "-") >= 3 {
		return true // a chain of them
	}
	if with != afterPassword || len(v) < 6 || roleOf(v) != plainRole {
		return false
	}
	// Dots, slashes and underscores join the words of a name, and so do capitals after a small letter.
	isCamelCase := isLower(v[0]) && isMixedCase(v) && !strings.Contains(v, " ")
	if isCamelCase || strings.ContainsAny(v, "./_") {
		return s.followsLabel(value.start)
	}
	if len(v) >= 14 {
		return true
	}
	return s.followsLink(value.start) && endsClause(s.text[value.end:])
}

// followsLabel reports whether nothing but a mark or two lies between a password's label and at.
func (s *search) followsLabel(at int) bool {
	next := s.labelsBefore(at + 1)
	return next > 0 && s.labels[next-1].role == passwordRole && s.labels[next-1].end <= at && at-s.labels[next-1].end <= 8
}

// isNumber matches digits as PINs and recovery codes are written.
func isNumber(v string) bool { return isDigit(v[0]) && hasOnly(v, "0123456789-#") }

func endsClause(rest string) bool {
	rest = strings.TrimLeft(rest[:min(len(rest), 8)], " ")
	return rest == "" || rest[0] >= utf8.RuneSelf || !isAlnum(rest[0])
}

// isHarmless reports whether a value's own form shows that it is no secret.
func isHarmless(v string) bool { return isMasked(v) || isReference(v) || isLocation(v) || isPublic(v) }

func isLongAndOpaque(v string) bool { return len(v) >= 12 && (isRandom(v) || strings.Contains(v, "%")) }

// looksIssued matches a token, or a word that was plainly made up as a password.
func looksIssued(v string) bool { return isToken(v) || strength(v) >= 2 }
