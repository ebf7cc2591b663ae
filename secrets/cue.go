package secrets

import "strings"

// cues speak of getting in without naming a credential, as in "sign in as ines with ...".
var cues = [...]string{
	"sudo", "sign in", "signin", "signed in", "log in", "logged in", "logs in", "login", "unlock", "authenticat", "auth(", ".sign(", "hmac", "decrypt",
	"wifi", "wi-fi", "ssid", "鉴权", "认证", "登录", "登陆", "登入", "解锁", "解压", "签名用",
}

var cuedChars = charsetOf("!@#$%^&*?+~_-./:")

// cued takes what is unmistakably a password or a generated key, on a cue's line or in a reply on the next.
func (s *search) cued(at int) {
	if at < s.cuedTo {
		return
	}
	start, end := lineStart(s.text, at), lineEnd(s.text, at)
	s.cuedTo = end
	inCode, until := s.isCode(), end
	if !inCode && end-at < 60 && end < len(s.text) {
		until = min(lineEnd(s.text, end+1), end+80)
	}
	for from, to := cuedChars.run(s.text[:until], start, 9); from >= 0; from, to = cuedChars.run(s.text[:until], to, 9) {
		word := strings.TrimRight(s.text[from:to], ".:?")
		quoted := from > 0 && (s.text[from-1] == '"' || s.text[from-1] == '\'')
		if inCode && !quoted || len(word) < 9 || len(word) > 80 || to == until && until != lineEnd(s.text, to) {
			continue
		}
		rule := passwordRule
		if !isMadeUpPassword(word) {
			if rule = labelledRule; from > end || !isGeneratedKey(word) || from > 0 && s.text[from-1] == '=' {
				continue
			}
		}
		if !mentionsIdentifier(s.text[max(lineStart(s.text, from), from-32):from]) || rule == passwordRule || inCode && !namesIdentifier(lastWord(s.text[start:from])) {
			s.add(from, from+len(word), rule)
		}
	}
}

// isMadeUpPassword matches what people make of a word to satisfy a password policy.
func isMadeUpPassword(v string) bool {
	return len(v) <= 28 && isLetter(v[0]) && strength(v) >= 4 && strings.ContainsAny(v, "!@#$^&*") && isMixedCase(v) &&
		!strings.ContainsAny(v, "/:.") && !strings.Contains(v, "**") && !isReference(v) && !isFiller(v) && !isNumberedName(v)
}

// isNumberedName matches a Discord name, an issue or a metric, as in Ines#4821 and Recall@10.
func isNumberedName(v string) bool {
	end := wordChars.end(v, 0)
	number := strings.TrimRight(v[min(end+1, len(v)):], "k!")
	return end < len(v) && isDigits(number) && (v[end] == '#' || v[end] == '@' && len(number) < 4)
}

// isGeneratedKey matches random letters of both cases, after at most a short prefix that no identifier has.
func isGeneratedKey(v string) bool {
	prefix := strings.IndexAny(v, "-_") + 1
	body := v[prefix:]
	return prefix <= 6 && len(body) >= 20 && consistsOf(body, isAlnum) && isMixedCase(body) &&
		isToken(body) && !isPublic(v) && !idPrefixes()[v[:max(0, prefix-1)]]
}
