package secrets

import (
	"encoding/base64"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"
)

const maxDecodings = 3

// inside scans the decoding of text[start:end].
func (s *search) inside(start, end int, decoded string) {
	if s.depth == maxDecodings {
		return
	}
	for _, m := range find(document{path: s.path, text: decoded, depth: s.depth + 1}) {
		m.start, m.end = start, end
		if n := strings.Index(s.text[start:end], m.value); n >= 0 {
			m.start, m.end = start+n, start+n+len(m.value)
		}
		s.matches = append(s.matches, m)
	}
}

var toStandardBase64 = strings.NewReplacer("-", "+", "_", "/", "\n", "", "\r", "", " ", "")

// base64Text scans the run if it is base64 of text, and returns where the encoding ends.
func (s *search) base64Text(start, end int) int {
	if !isMixedCase(s.text[start:end]) {
		return end
	}
	// A path or prefix may be glued to the front, so the alignment is taken from the end.
	for shift := range 4 {
		sample := start + (end-start-16-shift)&^3 + shift
		if !decodesToText(s.text[sample : sample+16]) {
			continue
		}
		for width := end - start; width >= 60; { // wrapped lines
			next := end + len(s.text[end:]) - len(strings.TrimLeft(s.text[end:], "\r\n "))
			width = base64Chars.end(s.text, next) - next
			if width == 0 || !strings.Contains(s.text[end:next], "\n") {
				break
			}
			end = next + width
		}
		decoded, _ := base64.RawStdEncoding.DecodeString(toStandardBase64.Replace(s.text[start+shift : end])) // keeps what came before a bad tail
		s.inside(start, end, string(decoded))
		break
	}
	return end
}

var standardBase64 = charsetOf("+/=\r\n")

// withinBlob reports whether a span merely continues a long stretch of base64, wrapped or not, in which
// every label and prefix turns up sooner or later. What such a stretch encodes is scanned by itself.
func withinBlob(text string, start, end int) bool {
	const lead = 120
	if start < lead || standardBase64.start(text, start-lead, end) > start-lead {
		return false
	}
	if text[start-1] == '\n' { // a blob ends with its first short line
		last := lineStart(text, start-1)
		if last == 0 || start-last != last-lineStart(text, last-1) {
			return false
		}
	}
	before := text[start-lead : start]
	isBroken := containsOneOf(before, "=", "\n\n") || strings.Count(before, "\n") > 2
	return !isBroken && isMixedCase(before) && isEvenlyRandom(before)
}

// inBlob is withinBlob for a word, which may also be in the first lines of a wrapped stretch.
func inBlob(text string, word span) bool {
	if word.start > 0 && !standardBase64[text[word.start-1]] {
		return false
	}
	if withinBlob(text, word.start, word.end) {
		return true
	}
	const narrowest, widest = 60, 80
	start := paddedBase64.start(text, max(0, word.start-widest), word.start)
	width := paddedBase64.end(text[:min(len(text), start+widest)], start) - start
	startsLine := start == 0 || text[start-1] == '\n'
	if width < narrowest || !startsLine {
		return false
	}
	isLine := func(at int) bool {
		hasWidth := at >= 0 && at+width < len(text) && text[at+width] == '\n'
		return hasWidth && paddedBase64.holds(text[at:at+width]) && isMixedCase(text[at:at+width])
	}
	lines := text[max(0, start-width-1):min(len(text), start+3*width)]
	// Keys of one length, a line each, are told from it by having no sign but letters and digits.
	isWrapped := isLine(start) && (isLine(start-width-1) || isLine(start+width+1))
	return isWrapped && strings.ContainsAny(lines, "+/") && !strings.Contains(text[start:start+width], "=")
}

func decodesToText(sample string) bool {
	var encoded [16]byte
	var decoded [12]byte
	for i := range encoded {
		switch sample[i] {
		case '-':
			encoded[i] = '+'
		case '_':
			encoded[i] = '/'
		default:
			encoded[i] = sample[i]
		}
	}
	_, _ = base64.RawStdEncoding.Decode(decoded[:], encoded[:]) // every byte is of the alphabet
	rest := decoded[:]
	for skipped := 0; skipped < 2 && !utf8.RuneStart(rest[0]); skipped++ {
		rest = rest[1:]
	}
	for utf8.FullRune(rest) {
		r, size := utf8.DecodeRune(rest)
		isControl := r < ' ' && r != 0 && !isLayout(r)
		if isControl || r == utf8.RuneError {
			return false
		}
		rest = rest[size:]
	}
	return true
}

// wideText scans UTF-16 that has no byte order mark, or lies inside a binary file.
func (s *search) wideText() {
	const least = 6 // letters, each followed by a zero
	text := s.text
	for at := 0; !s.narrowOnly && at < len(text); at++ {
		n := strings.IndexByte(text[at:], 0)
		if n < 0 {
			return
		}
		at += n
		start, end := at-1, at-1
		for end >= 0 && end+1 < len(text) && text[end+1] == 0 && text[end]-' ' < 95 {
			end += 2
		}
		if end-start < 2*least {
			continue
		}
		// The margins take in a Chinese label, and let the next letters share this decoding.
		from := start - min(start, 256)&^1
		for end = min(len(text), end+512); end < len(text) && strings.Contains(text[end-4:end], "\x00") && end-start < maxToken; {
			end = min(len(text), end+64)
		}
		s.decodeWide(from, end, unicode.LittleEndian)
		s.decodeWide(from+1, min(len(text), end+1), unicode.BigEndian)
		at = max(at, end-256)
	}
}

func (s *search) decodeWide(start, end int, order unicode.Endianness) {
	decoded, _ := unicode.UTF16(order, unicode.IgnoreBOM).NewDecoder().String(s.text[start:end]) // replaces what it cannot read
	if s.depth == maxDecodings {
		return
	}
	for _, m := range find(document{path: s.path, text: decoded, depth: s.depth + 1, narrowOnly: true}) {
		m.start = min(end, start+2*utf8.RuneCountInString(decoded[:m.start]))
		m.end = min(end, m.start+2*len(m.value))
		s.matches = append(s.matches, m)
	}
}

// addEncodedLabel makes a Chinese label known as GBK, and as the \u escapes that JSON writers use.
func addEncodedLabel(index *keywordIndex, label string) {
	if legacy, err := simplifiedchinese.GBK.NewEncoder().String(label); err == nil {
		index.add(legacy, func(s *search, at int) { s.reread(at, fromGBK) })
	}
	index.add(strings.Trim(strconv.QuoteToASCII(label), `"`), func(s *search, at int) { s.reread(at, unescape) })
}

// reread scans the decoding of the lines around a label.
func (s *search) reread(at int, decode func(string) string) {
	if at+maxLine/2 >= s.decoded && s.decoded < len(s.text) {
		start := lineStart(s.text, at)
		s.decoded = lineEnd(s.text, min(len(s.text), at+maxLine))
		s.inside(start, s.decoded, decode(s.text[start:s.decoded]))
	}
}

func fromGBK(text string) string {
	decoded, _ := simplifiedchinese.GB18030.NewDecoder().String(text) // replaces what it cannot read
	return decoded
}

func unescape(text string) string {
	var out strings.Builder
	for text != "" {
		r, _, rest, err := strconv.UnquoteChar(text, 0)
		if err != nil {
			r, rest = rune(text[0]), text[1:]
		}
		out.WriteRune(r)
		text = rest
	}
	return out.String()
}
