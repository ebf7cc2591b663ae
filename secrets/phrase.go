package secrets

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// distance is how closely a word follows its label. The farther, the more it must look like a secret.
type distance int

const (
	beside distance = iota // only punctuation or a verb such as "is" between
	near                   // a few words between, or an assignment after some
	far                    // elsewhere in the line
)

// candidate is a word that may be a label's value.
type candidate struct {
	text     string
	distance distance
	assigned bool // after a colon, equals sign or table bar
	quoted   bool
	last     bool // nothing but punctuation or a remark follows
	inCode   bool
	inRemark bool // on a comment line of code
}

const maxPhraseWords = 24

var (
	// Words that link a label to its value.
	linkWords = wordSet(`is was are now to be set changed reset updated becomes remains still currently value bearer basic token bot str string
		是 为 為 改为 改成 改成了 改为了 换成 换成了 设为 设置为 设成 设置成 已改为 已改成 重置为 更新为 就是 还是 都是 也是 现在是 用 填 如下 值`)
	// Words that announce an identifier, so that the next random word is no secret.
	identifierWords = wordSet(`id ids uuid guid commit commits sha sha1 sha256 sha512 md5 hash digest checksum fingerprint request req trace session
		rev revision build run job ticket issue pr tx txid transaction address addr public pubkey etag integrity doc document page message
		order invoice version model ssid user username name serial arn correlation branch tag container image thumbprint nonce salt isbn sku cid ray channel mint topic contract`)
)

var identifierEndings = [...]string{"号", "號", "雜湊", "哈希", "哈希值", "指纹", "地址", "公钥", "提交", "版本", "名", "用户", "校验和", "校验值", "摘要", "会话", "请求", "标识", "合约"}

func namesIdentifier(word string) bool {
	if word == "" {
		return false
	}
	if word[0] >= utf8.RuneSelf {
		word = strings.TrimRight(word, "是为")
		for _, ending := range &identifierEndings {
			if strings.HasSuffix(word, ending) {
				return true
			}
		}
		return false
	}
	return identifierWords()[wordBefore(word, len(word))] || hasPrefixFold(word, "sha-")
}

// inPhrase reads the rest of a line from at. It reports whether it found the label's value,
// and otherwise whether the line leaves the value to the next one.
func (s *search) inPhrase(l label, at int, start distance) (found, open bool) {
	text, until := s.text, lineEnd(s.text, at)
	// The mark that closes a quoted label opens no value.
	if start == beside && at < until && strings.IndexByte("\"'`", text[at]) >= 0 && at == l.end {
		at++
	} else if strings.HasPrefix(text[at:], `\"`) {
		at += 2
	}
	words, assigned, linked, identifier, remark := 0, false, false, false, 0
	for at < until && words < maxPhraseWords {
		r, size := utf8.DecodeRuneInString(text[at:])
		switch {
		case strings.HasPrefix(text[at:], "it's "):
			assigned, at = true, at+5
			continue
		case isAlnum(text[at]):
		case r == ' ':
			at++
			continue
		case strings.ContainsRune(":=|>：＝→｜", r) || r == '—' || r == '-' && strings.HasPrefix(text[at:], "- "):
			assigned, at = true, at+size
			continue
		case r == '-' && at > 0 && (text[at-1] == '>' || text[at-1] == '|'): // YAML's >- and |-
			at++
			continue
		case r == '<' && markupLength(text[at:until]) > 0:
			assigned, at = true, at+markupLength(text[at:until])
			continue
		case r == '\\' && at+1 < until:
			if at++; isLetter(text[at]) {
				at++
			}
			continue
		case r == '(' || r == '（':
			remark, at = words+1, at+size
			continue
		case (r == ')' || r == '）') && remark > 0:
			words, remark, identifier, at = remark-1, 0, false, at+size // a remark is no distance
			continue
		case r == ',' && words == 1 && isDigit(text[at-1]) && at+1 < until && isAlnum(text[at+1]): // id,token
			assigned, at = true, at+size
			continue
		case strings.ContainsRune(",;，；。", r) || r == '.' && (at+1 == until || text[at+1] == ' '):
			if assigned, linked, identifier, at = false, false, false, at+size; words > 0 || r != ',' && r != '，' {
				words += 3
			} else {
				start = max(start, near)
			}
			continue
		case r <= ' ' || r > '~' && !unicode.IsLetter(r) && !strings.ContainsRune("“‘「『【", r) || strings.ContainsRune("*)]}", r):
			at += size
			continue
		}
		from, to, next, quoted := nextWord(text, at, until)
		word := text[from:to]
		at = max(next, at+size)
		if word == "" {
			if assigned && words == 0 && quoted {
				return false, false // an empty string
			}
			continue
		}
		if words == 0 && (word == "{{" || word == "${{" || word == "<%=") {
			return false, false // a template gives the value
		}
		if len(word) <= 15 && !quoted && linkWords()[strings.ToLower(word)] {
			linked = true
			continue
		}
		if words > 0 && !quoted && len(word) != 4 && len(word) < 14 && consistsOf(word, isLetter) { // ordinary prose
			identifier, assigned, linked, words = namesIdentifier(word), false, false, words+1
			continue
		}
		c := candidate{text: word, distance: far, assigned: assigned, quoted: quoted, last: endsPhrase(text[min(at, until):until])}
		if words == 0 {
			c.distance = start
		} else if start < far && (words <= 2 || words <= 8 && (assigned || linked)) || start == far && assigned && c.last {
			c.distance = near
		}
		if l.doubtful && l.kind == passwordLabel && (words > 0 || !assigned && !linked) {
			return false, false
		}
		if r, _ := utf8.DecodeRuneInString(text[to:]); (len(word) >= 4 || l.kind == loginLabel) && word[0] < utf8.RuneSelf && !identifier && (r < utf8.RuneSelf || !unicode.Is(unicode.Latin, r) || !isMadeOfWords(word)) {
			if c.assigned = assigned || linked && (quoted || l.kind != passwordLabel); s.consider(l, c, from) {
				return true, false
			}
			if assigned && c.distance == beside && (quoted && text[from-1] != '`' || text[from-1] == '=' || isReference(word)) && !isIDOfPair(word, text[to:max(to, until)]) && !isFallback(text[min(at, until):until]) {
				return false, false // that was the value, and it is harmless
			}
		}
		isOption := len(word) == 2 && word[0] == '-' && fold(word[1]) != 'p' && word[1] != 'w'
		identifier, assigned, linked = namesIdentifier(word) || isOption, false, endsWithLink(word)
		if words++; word[0] >= utf8.RuneSelf {
			words += len(word) / 12
		}
	}
	return false, at >= until && (words == 0 || assigned || linked) && !identifier
}

// isIDOfPair matches the first half of id,token.
func isIDOfPair(word, rest string) bool {
	return isDigits(word) && len(rest) > 1 && rest[0] == ',' && isAlnum(rest[1])
}

// markupLength returns the length of the closing or formatting tag that text starts with, or 0.
func markupLength(text string) int {
	n := strings.IndexByte(text[:min(len(text), 24)], '>')
	if n > 1 && (text[1] == '/' || strings.Contains(" code b i strong em td dd span pre kbd tt br string ", " "+text[1:n]+" ")) {
		return n + 1
	}
	return 0
}

// isFallback reports whether code goes on to give a default value.
func isFallback(rest string) bool {
	return strings.Contains(rest, `|| "`) || strings.Contains(rest, `|| '`) || strings.Contains(rest, `?? "`)
}

func endsWithLink(word string) bool {
	return strings.HasSuffix(word, "是") || strings.HasSuffix(word, "为") || strings.HasSuffix(word, "成") || strings.HasSuffix(word, "成了")
}

func endsPhrase(rest string) bool {
	rest = strings.TrimLeft(rest, " \t\r*")
	return rest == "" || rest[0] >= utf8.RuneSelf || strings.IndexByte(".,;|(#}<\\", rest[0]) >= 0
}

// consider records c, or the part of it that is the secret, if the label accepts that.
func (s *search) consider(l label, c candidate, at int) bool {
	if c.inCode = s.isCode(); c.inCode {
		line := s.text[lineStart(s.text, at):at]
		c.inRemark = strings.Contains(line, "// ") || strings.Contains(line, "# ")
		c.quoted = c.quoted || strings.Count(line, `"`)%2 == 1 && (strings.HasSuffix(line, "=") || strings.HasSuffix(line, `"Token `) || strings.HasSuffix(line, `"Bearer `)) // a parameter or header inside a string
	}
	if isMadeOfWords(c.text) && (l.doubtful && isUpper(c.text[0]) || isTranslation(s.path)) || l.doubtful && strings.HasPrefix(strings.ToLower(c.text), "test") {
		return false
	}
	if l.kind == passwordLabel && isAppPassword(s.text[at:min(len(s.text), at+20)], c) {
		s.add(at, at+19, passwordRule)
		return true
	}
	if l.kind == passwordLabel && c.distance <= near && len(c.text) == 4 && isGrouped(s.text[at:min(len(s.text), at+29)]) {
		s.add(at, at+29, passwordRule)
		return true
	}
	// user/password and name=value, or "user / password".
	part, offset := c, strings.IndexAny(c.text, "/:=")+1
	if rest := s.text[at+len(c.text):]; l.kind == loginLabel && (c.distance <= near || c.assigned) && len(rest) > 3 && strings.HasPrefix(strings.TrimLeft(rest, "` "), "/ ") {
		start := at + len(c.text) + strings.Index(rest, "/ ") + 2
		from, to, _, _ := nextWord(s.text, start, lineEnd(s.text, start))
		part.text, offset = s.text[from:to], from-at
		c.text, c.distance = strings.ReplaceAll(c.text, ".", "-"), min(c.distance, near) // a mail address is a user name here, not a location
	} else if name := c.text[:max(0, offset-1)]; offset > 1 && offset < 32 && !namesIdentifier(name) && !isPublic(c.text) || offset > 1 && (l.kind == loginLabel && c.text[offset-1] != '=' || l.cookie) {
		part.text = c.text[offset:]
	} else {
		offset = 0
	}
	if l.accepts(c) {
		s.add(at, at+len(c.text), l.rule())
		return true
	}
	if part.distance = max(c.distance, near); l.kind == loginLabel {
		l.kind = passwordLabel
	}
	// Outside a login, only a long token is believed after a slash: the rest are paths.
	if offset > 0 && l.kind != weakLabel && c.distance <= near && !isLocation(c.text) && (l.kind == passwordLabel || len(part.text) >= 20) && l.accepts(part) {
		s.add(at+offset, at+offset+len(part.text), l.rule())
		return true
	}
	return false
}

func isTranslation(path string) bool {
	return strings.Contains(path, "locale") || strings.Contains(path, "i18n") || strings.Contains(path, "lang/") || strings.Contains(path, "translation")
}

var closingQuotes = [...][2]string{{`"`, `"`}, {`'`, `'`}, {"`", "`"}, {"“", "”"}, {"‘", "’"}, {"「", "」"}, {"『", "』"}, {"【", "】"}}

// nextWord returns the span of the word or quotation at at, and where reading goes on.
func nextWord(text string, at, until int) (from, to, next int, quoted bool) {
	if at >= until {
		return at, at, at, false
	}
	for _, pair := range &closingQuotes {
		if isAlnum(text[at]) {
			break
		} else if !strings.HasPrefix(text[at:], pair[0]) {
			continue
		}
		from = at + len(pair[0])
		n := strings.Index(text[from:max(from, until)], pair[1])
		if n < 0 {
			return from, from, from, false
		}
		inner, _, _ := strings.Cut(strings.TrimSuffix(text[from:from+n], `\`), `\n`)
		if first, _, spaced := strings.Cut(inner, " "); spaced && (linkWords()[strings.ToLower(first)] || strings.ContainsAny(inner, ":=;")) {
			return from, from, from, false // a header or command: read its words
		}
		return from, from + len(inner), from + n + len(pair[1]), true
	}
	if text[at] >= utf8.RuneSelf {
		n := strings.IndexFunc(text[at:until], func(r rune) bool { return r <= '~' || !unicode.IsLetter(r) })
		if n < 0 {
			n = until - at
		}
		return at, at + n, at + n, false
	}
	to = at
	for limit := min(len(text), at+maxToken); to < limit && !endsWord(text, at, to); {
		to++
	}
	if strings.HasPrefix(text[to:], "…") || strings.HasPrefix(text[to:], "•") {
		return at, to + 3, to + 3, false // a masked value stays one word
	}
	word := strings.TrimRight(text[at:to], ",;:|")
	if !strings.HasSuffix(word, "...") {
		word = strings.TrimRight(word, ".")
	}
	if !strings.HasSuffix(word, "***") {
		word = strings.TrimSuffix(word, "**")
	}
	if !strings.ContainsAny(word, "([{") {
		word = strings.TrimRight(word, ")]}")
	}
	return at, at + len(word), at + len(word), false
}

func endsWord(text string, start, at int) bool {
	switch c := text[at]; c {
	case '"', '\'', '`', '\\', '|', ',', ';':
		return true
	case ']':
		return strings.HasPrefix(text[at:], "](")
	case '<':
		return at > start && strings.HasPrefix(text[at:], "</")
	case '&': // the next parameter of a URL
		end := wordChars.end(text, at+1)
		return start > 0 && text[start-1] == '=' && end < len(text) && text[end] == '='
	default:
		return c <= ' ' || c > '~'
	}
}
