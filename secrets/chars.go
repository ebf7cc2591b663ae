package secrets

import (
	"slices"
	"strings"
)

// charset is a set of bytes.
type charset [256]bool

func exactly(members string) (set charset) {
	for i := range len(members) {
		set[members[i]] = true
	}
	return set
}

const (
	smallLetters = "abcdefghijklmnopqrstuvwxyz"
	numerals     = "0123456789"
)

// charsetOf returns the letters and digits of ASCII, and extra.
func charsetOf(extra string) charset {
	return exactly(smallLetters + "ABCDEFGHIJKLMNOPQRSTUVWXYZ" + numerals + extra)
}

const passwordSymbols = "!@#$%^&*?+~"

var (
	alnumChars   = charsetOf("")
	wordChars    = charsetOf("_-")
	base64Chars  = charsetOf("+/_-")
	paddedBase64 = charsetOf("+/=")

	hexChars         = exactly(numerals + "abcdefABCDEF")
	digitsAndSymbols = exactly(numerals + passwordSymbols)
)

// end returns where the run of set's bytes that covers at ends.
func (set *charset) end(text string, at int) int {
	for at < len(text) && set[text[at]] {
		at++
	}
	return at
}

// start returns where the run of set's bytes that ends at at starts, or floor.
func (set *charset) start(text string, floor, at int) int {
	for at > floor && set[text[at-1]] {
		at--
	}
	return at
}

func (set *charset) holds(v string) bool { return set.end(v, 0) == len(v) }

// run returns the first run of at least n bytes of set at or after from, or -1.
// It tests from the far end of each candidate, so most bytes are never read.
func (set *charset) run(text string, from, n int) (start, end int) {
	for from+n <= len(text) {
		if n >= 16 && !set.holdsEight(text[from+n-8:from+n]) {
			from += n - 7
		} else if start := set.start(text, from, from+n); start > from {
			from = start
		} else {
			return from, set.end(text, from+n)
		}
	}
	return -1, -1
}

// holdsEight is holds without a branch, which in prose would be mispredicted at every word.
func (set *charset) holdsEight(v string) bool {
	bit := func(c byte) (bit uint8) {
		if set[c] {
			bit = 1
		}
		return bit
	}
	return bit(v[7])&bit(v[6])&bit(v[5])&bit(v[4])&bit(v[3])&bit(v[2])&bit(v[1])&bit(v[0]) != 0
}

func fold(c byte) byte     { return c | 0x20 }
func isUpper(c byte) bool  { return c-'A' < 26 }
func isLower(c byte) bool  { return c-'a' < 26 }
func isDigit(c byte) bool  { return c-'0' < 10 }
func isLetter(c byte) bool { return isLower(c | 0x20) }
func isAlnum(c byte) bool  { return isLetter(c) || isDigit(c) }
func isQuote(c byte) bool  { return c == '"' || c == '\'' || c == '`' }

func consistsOf(v string, member func(byte) bool) bool {
	for i := range len(v) {
		if !member(v[i]) {
			return false
		}
	}
	return v != ""
}

func isDigits(v string) bool { return consistsOf(v, isDigit) }

func isHex(v string) bool { return v != "" && hexChars.holds(v) }

func isPrintable(v string) bool {
	return consistsOf(v, func(c byte) bool { return c >= ' ' && c <= '~' })
}

func isMixedCase(v string) bool {
	var small, capital bool
	for i := 0; i < len(v) && (!small || !capital); i++ {
		small, capital = small || isLower(v[i]), capital || isUpper(v[i])
	}
	return small && capital
}

func hasDigitOrSymbol(v string) bool {
	for i := range len(v) {
		if digitsAndSymbols[v[i]] {
			return true
		}
	}
	return false
}

func load64(text string, at int) uint64 {
	w := text[at : at+8]
	return uint64(w[0]) | uint64(w[1])<<8 | uint64(w[2])<<16 | uint64(w[3])<<24 | uint64(w[4])<<32 | uint64(w[5])<<40 | uint64(w[6])<<48 | uint64(w[7])<<56
}

// nextDigit returns where the next digit is, testing eight bytes at a time.
func nextDigit(text string, at int) int {
	const ones = 0x0101010101010101
	for ; at+8 <= len(text); at += 8 {
		if x := load64(text, at) ^ '0'*ones; (x-10*ones)&^x&(0x80*ones) != 0 {
			break
		}
	}
	for at < len(text) && !isDigit(text[at]) {
		at++
	}
	return at
}

// startsWord reports whether nothing alphanumeric precedes at, an escaped newline or %3D aside.
func startsWord(text string, at int) bool {
	if at == 0 || !isAlnum(text[at-1]) {
		return true
	}
	afterPercentEscape := at >= 3 && text[at-3] == '%'
	return afterPercentEscape || afterEscape(text, at)
}

// afterEscape reports whether a written \n, \r or \t ends at at.
func afterEscape(text string, at int) bool {
	return at >= 2 && text[at-2] == '\\' && strings.IndexByte("nrt", text[at-1]) >= 0
}

// maxLine bounds how far a line is followed from a hit, which keeps very long lines linear.
const maxLine = 1024

func lineStart(text string, at int) int {
	from := max(0, at-maxLine)
	return from + strings.LastIndexByte(text[from:at], '\n') + 1
}

func lineEnd(text string, at int) int {
	until := min(len(text), at+maxLine)
	if n := strings.IndexByte(text[at:until], '\n'); n >= 0 {
		return at + n
	}
	return until
}

func lettersOnly(r rune) rune {
	if r > '~' || !isLetter(byte(r)) {
		return ' '
	}
	return r
}

// isLayout matches the control characters that ordinary text has.
func isLayout(r rune) bool { return r == '\n' || r == '\r' || r == '\t' }

// isGroupGap matches what stands between the groups of an app password.
func isGroupGap(c byte) bool { return c == ' ' || c == '-' }

func containsOneOf(v string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(v, part) })
}

func startsWithOneOf(v string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(v, prefix) })
}

// hasOnly reports whether every character of v is one of chars.
func hasOnly(v, chars string) bool { return strings.Trim(v, chars) == "" }
