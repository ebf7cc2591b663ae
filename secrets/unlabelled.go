package secrets

import (
	"path"
	"strings"
	"unicode/utf8"
)

const unlabelledRule = "unlabelled-key"

// barePasswords finds, in notes, the words that can be nothing but a password, even with no label.
func (s *search) barePasswords() {
	if !s.isNote() || s.depth > 0 {
		return
	}
	text := s.text
	for _, symbol := range []byte("!@#$") {
		for at := 0; ; at++ {
			n := strings.IndexByte(text[at:], symbol)
			if n < 0 {
				break
			}
			at += n
			from := at
			for from > max(0, at-32) && cuedChars[text[from-1]] {
				from--
			}
			if from == at {
				continue
			}
			at = cuedChars.end(text, at) - 1
			word := strings.TrimRight(text[from:at+1], ".:?")
			exclaimed := strings.IndexAny(word, "!@#$") == len(word)-1                  // as in "Try Windows11!"
			inMarkup := from > 0 && text[from-1] == '=' || strings.Contains(word, "&#") // a URL's fragment, or an HTML entity
			if len(word) >= 10 && !exclaimed && !inMarkup && isMadeUpPassword(word) && strength(word) == 5 && isMadeOfWords(strings.Map(lettersOnly, word)) &&
				!mentionsIdentifier(text[max(lineStart(text, from), from-24):from]) {
				s.add(from, from+len(word), passwordRule)
			}
		}
	}
}

func lettersOnly(r rune) rune {
	if r > '~' || !isLetter(byte(r)) {
		return ' '
	}
	return r
}

func (s *search) isNote() bool {
	extension := path.Ext(s.path)
	return strings.EqualFold(extension, ".md") || strings.EqualFold(extension, ".txt")
}

// bareKey takes a lone generated string for a key, in a note or as a call's argument, unless something explains it.
func (s *search) bareKey(start, end int) {
	text, value := s.text, s.text[start:end]
	isPath := strings.Contains(value, "/") && !strings.HasPrefix(text[end:], "=")
	if len(value) < 32 || len(value) > 400 || s.depth > 0 || !isMixedCase(value) || !isToken(value) || isPath {
		return
	}
	from, to := lineStart(text, start), lineEnd(text, end)
	lead, rest := text[from:start], strings.TrimSuffix(strings.TrimLeft(text[end:to], "="), "\r")
	isArgument := s.isCode() && !strings.Contains(strings.ToLower(s.path), "test") && (strings.HasSuffix(lead, `("`) || strings.HasSuffix(lead, `(b"`) || strings.HasSuffix(lead, `('`))
	apart := lead == "" || lead[len(lead)-1] == ' ' || lead[len(lead)-1] == '`' || lead[len(lead)-1] >= utf8.RuneSelf
	inProse := s.isNote() && apart && strings.TrimSpace(lead+rest) != "" && !strings.HasPrefix(lead, "|") && (!strings.HasPrefix(rest, ".") || rest == ".")
	if !isArgument && !inProse || isPublic(value) || hasIDPrefix(value) || isKnownAddress(value) || !isEvenlyRandom(value) || decodesToText(value[:16]) && !isArgument {
		return
	}
	around := text[max(from, start-160):start] + " " + rest[:min(len(rest), 60)]
	if from > 0 && len(lead) < 8 { // the line before may introduce it
		around += " " + text[max(lineStart(text, from-1), from-160):from]
	}
	if !mentionsIdentifier(around) && !mentionsEncoding(strings.ToLower(around)) {
		s.add(start, end, unlabelledRule)
	}
}

// isKnownAddress matches what the shape alone explains: a Google file, an IPFS hash, a playlist, or a base58 address or signature.
func isKnownAddress(v string) bool {
	isBase58 := !strings.ContainsAny(v, "0OIl_-+/")
	return v[0] == '1' && len(v) <= 44 || strings.HasPrefix(v, "PL") && len(v) == 34 || isBase58 && (len(v) <= 48 || len(v) >= 86 && len(v) <= 88)
}

// isEvenlyRandom excludes a title or a name that only ends in an id.
func isEvenlyRandom(v string) bool { return isRandom(v[:len(v)/2]) && isRandom(v[len(v)/2:]) }

func mentionsEncoding(lower string) bool {
	for _, word := range [...]string{"base64", "encod", "sign", "cert", "cipher", "encrypt", "example", "output", "wallet", "签名", "编码", "密文", "示例", "钱包", "证书"} {
		if strings.Contains(lower, word) {
			return true
		}
	}
	return false
}
