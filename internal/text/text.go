// Package text converts between files as people save them and UTF-8.
package text

import (
	"bytes"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode returns data as UTF-8 without a byte order mark. Data with no mark is unchanged.
func Decode(data []byte) string {
	// The decoders replace what they cannot read; they do not fail.
	decoded, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return string(decoded)
}

// EncodeLike is the inverse of Decode: it gives s the encoding and mark of original.
func EncodeLike(original []byte, s string) []byte {
	order := unicode.LittleEndian
	switch {
	case bytes.HasPrefix(original, []byte("\xef\xbb\xbf")):
		return []byte("\xef\xbb\xbf" + s)
	case bytes.HasPrefix(original, []byte("\xfe\xff")):
		order = unicode.BigEndian
	case !bytes.HasPrefix(original, []byte("\xff\xfe")):
		return []byte(s)
	}
	encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().Bytes([]byte(s))
	return encoded
}

// Newline returns the line ending that s uses.
func Newline(s string) string {
	if strings.Contains(s, "\r\n") {
		return "\r\n"
	}
	return "\n"
}

// Terminated returns s with a final line ending, unless it is empty.
func Terminated(s string) string {
	if s == "" || strings.HasSuffix(s, "\n") {
		return s
	}
	return s + Newline(s)
}

// ShellQuote makes s one word for a POSIX shell.
func ShellQuote(s string) string {
	special := func(r rune) bool {
		isLetter := (r >= 'a' && r <= 'z') || (r >= 'A' && r <= 'Z')
		isDigit := r >= '0' && r <= '9'
		plain := isLetter || isDigit || r > 0xff
		return !plain && !strings.ContainsRune("-_./:@,+=", r)
	}
	if s != "" && !strings.ContainsFunc(s, special) {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}

// Grouped writes n with thousands separators.
func Grouped(n int) string {
	digits := strconv.Itoa(n)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// Count writes "1 file" or "2 files".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Grouped(n) + " " + noun
}

// SomeOf names the first few of a list.
func SomeOf(names []string) string {
	const limit = 8
	if len(names) <= limit {
		return strings.Join(names, ", ")
	}
	return strings.Join(names[:limit], ", ") + " and " + Grouped(len(names)-limit) + " more (--json lists all)"
}
