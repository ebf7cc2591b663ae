package secrets

import "strings"

// The rules for values that are known by a label.
const (
	passwordRule = "password"
	labelledRule = "labelled-secret"
)

// kind is what a label announces.
type kind int

const (
	noLabel       kind = iota
	weakLabel          // may mean something else, as "key" does: only a random value right beside it counts
	tokenLabel         // a generated value
	loginLabel         // an account, as in "user / password"
	pinLabel           // digits
	passwordLabel      // anything that a person makes up
)

// label is a word that announces a credential.
type label struct {
	kind       kind
	start, end int
	plural     bool
	compound   bool // it ends a longer name, as in serper_key
	phrase     bool // several words are expected
	cookie     bool
	doubtful   bool // the name goes on, as in "secret-santa", or the word is often a verb
}

// labelKeywords start or lie within every English label.
const labelKeywords = "pass pwd psw pw: pw= _pw psk pin secret token key cred auth bearer cookie login code sessdata sk: sk= otp ak: ak= wif"

var chineseLabels = []struct {
	text string
	kind kind
}{
	{"密码", passwordLabel}, {"密碼", passwordLabel}, {"口令", passwordLabel}, {"授权码", passwordLabel}, {"授權碼", passwordLabel},
	{"密钥", tokenLabel}, {"秘钥", tokenLabel}, {"密匙", tokenLabel}, {"密鑰", tokenLabel}, {"金鑰", tokenLabel}, {"私钥", tokenLabel},
	{"私鑰", tokenLabel}, {"令牌", tokenLabel}, {"權杖", tokenLabel}, {"凭证", weakLabel}, {"凭据", tokenLabel}, {"访问码", passwordLabel},
	{"密　码", passwordLabel}, {"密 码", passwordLabel}, {"超密", passwordLabel}, {"恢复码", tokenLabel}, {"账密", loginLabel}, {"账号", loginLabel}, {"帐号", loginLabel}, {"登录", loginLabel},
}

var (
	// Words before "key" or "code" that make it a credential.
	secretQualifiers = wordSet(`api pass access secret private priv app application license licence master encryption encrypt decryption signing sign
		auth client admin service server subscription account consumer shared preshared wallet deploy recovery send push bot stream
		security aes hmac jwt gateway role webhook integration developer dev prod production live unseal backup activation web user device local`)
	// Words before "key" or "token" that make it an identifier.
	plainQualifiers = wordSet(`public pub publishable cache idempotency dedupe dedup primary foreign sort partition object s3 storage row hash
		map index lookup host gpg pgp site project issue translation i18n routing unique page next continuation cursor sync pagination csrf xsrf
		doc docx document file folder wiki node sheet spreadsheet space obj parent image img media contract erc20 mint chat thread message
		event job task resume cancel cancellation lock lease design max input output anon verify verification trace request build item citation`)
	// Words after a label that make it name something about the credential.
	aboutWords = wordSet(`id ids name names file files path dir url uri endpoint type kind count limit limits length len size hash hashed hashes
		digest sha sha256 md5 fingerprint env var variable ref reference policy prompt field label hint placeholder header prefix suffix format
		expiry expires expiration ttl usage budget mode method provider source command cmd manager store reset regex pattern rules rule error
		required enabled address addr contract symbol version arn alias salt strength selector input index param stdin status at time timeout
		profile scope scopes scheme algorithm alg user username email host domain tenant min max changed updated rotation
		mint topic event transfer balance price supply holder holders missing expired invalid`)
)

func (s *search) englishLabel(at int) {
	text := s.text
	start, end := wordAround(text, at+1)
	if end-start > 24 {
		return
	}
	var buffer [24]byte
	word := lowerInto(buffer[:0], text[start:end])

	stem, glued, plural := splitLabel(string(word))
	if stem == "" {
		return
	}
	qualifier := glued
	if glued == "" {
		qualifier = wordBefore(text, start)
	}
	l := label{kind: classify(stem, qualifier, glued != ""), start: start, end: wordChars.end(text[:min(len(text), end+40)], end), plural: plural, cookie: stem == "cookie", phrase: stem == "passphrase"}
	if l.kind == noLabel {
		return
	}
	for l.start > max(0, start-40) && wordChars[text[l.start-1]] {
		l.start--
	}
	name := text[l.start:l.end]
	l.compound = l.start < start
	if byChance(text, l, stem) || isDigit(name[0]) && l.start+1 == start || isMention(text, l) {
		return
	}
	if isGetter := strings.HasPrefix(text[l.end:], "(") && strings.Contains(" get read load find fetch delete ", " "+qualifier+" "); isGetter || l.kind == weakLabel && plural {
		return
	}
	if plural && qualifier == "pass" { // passkeys are what replaces passwords
		return
	}
	if l.kind == weakLabel && stem == "key" && l.start < start && isConstantName(name) {
		l.kind = tokenLabel // an environment variable
	}
	l.doubtful = l.end > end && text[end] == '-' || stem == "pass" && l.start == start && glued == "" && qualifier != "wifi" && !followsUser(text, start) || stem == "psk"
	// What follows in the name may turn it into something else: token_count, passwordFile, key id.
	for next := end; next < l.end; next++ {
		if isLetter(text[next]) {
			_, after := wordAround(text, next)
			if aboutWords()[strings.ToLower(text[next:after])] {
				return
			}
			if next = after - 1; l.kind == pinLabel || l.kind == loginLabel || stem == "pass" || stem == "auth" {
				return
			}
		}
	}
	if l.end+1 < len(text) && (text[l.end] == ' ' || text[l.end] == '.') && isLetter(text[l.end+1]) {
		_, after := wordAround(text, l.end+1)
		if word := strings.ToLower(text[l.end+1 : after]); aboutWords()[word] && word != "at" && word != "changed" && word != "updated" && word != "reset" &&
			(after == len(text) || !isDigit(text[after]) && text[after] != '@') {
			return
		}
	}
	s.valuesOf(l)
}

// byChance reports whether a label is only a few letters that turned up in random data: base64, an image, ciphertext.
func byChance(text string, l label, stem string) bool {
	name := text[l.start:l.end]
	if len(name) >= 16 && isRandom(name) {
		return true
	}
	from := l.start
	for from > max(0, l.start-32) && base64Chars[text[from-1]] {
		from--
	}
	to := base64Chars.end(text[:min(len(text), l.end+32)], l.end)
	if to-from >= 32 && len(stem) <= 4 && (to > l.end || strings.ContainsAny(name, "0123456789")) && !strings.ContainsAny(text[from:to], "_-") && isEvenlyRandom(text[from:to]) {
		return true
	}
	isControl := func(r rune) bool { return r < ' ' && r != '\t' && r != '\n' && r != '\r' && r != '\x1b' }
	isText := func(c byte) bool { return c >= ' ' && c <= '~' }
	return len(stem) <= 3 && strings.ContainsFunc(text[max(0, l.start-48):min(len(text), l.end+48)], isControl) &&
		!consistsOf(text[l.end:min(len(text), l.end+8)], isText) && !strings.HasPrefix(text[l.end:], "：")
}

// followsUser reports whether a user name has just been given, as in "user ines, pass ...".
func followsUser(text string, at int) bool {
	lead := strings.ToLower(text[max(lineStart(text, at), at-48):at])
	return strings.Contains(lead, "user") || strings.Contains(lead, "login") || strings.Contains(lead, "@")
}

func inTemplateName(r rune) bool {
	return r <= '~' && isLetter(byte(r)) || r == '_' || r == '.' || r == ' '
}

// isMention reports whether a label is only part of a path, link or variable reference.
func isMention(text string, l label) bool {
	before, after := text[max(0, l.start-2):l.start], text[l.end:min(len(text), l.end+8)]
	if strings.HasSuffix(before, "$") || before == "${" { // PowerShell and PHP also assign to these
		return !strings.HasPrefix(after, ":-") && !strings.HasPrefix(strings.TrimLeft(after, " "), "=")
	}
	if lead := text[max(0, l.start-40):l.start]; strings.HasSuffix(strings.TrimRightFunc(lead, inTemplateName), "{{") && !strings.ContainsAny(after, ":=") {
		return true // inside a template's braces
	}
	if url := text[max(0, l.start-100):l.start]; strings.HasSuffix(url, "?") && (strings.HasSuffix(url, "badge.svg?") || strings.Contains(url, "img.shields.io/")) {
		return true // a badge's token is public
	}
	if strings.HasSuffix(text[:l.end], "ws secrets") && (strings.HasPrefix(after, " allow ") || strings.HasPrefix(after, " move ")) {
		return true // our own commands, which take a fingerprint
	}
	if strings.HasPrefix(after, ".") && fileEndings()[after[1:wordChars.end(after, 1)]] {
		return true
	}
	if strings.HasSuffix(before, ":") && before != "::" && (strings.HasPrefix(after, ":") || strings.HasPrefix(after, "/")) && strings.Contains(text[lineStart(text, l.start):l.start], "arn:") {
		return true
	}
	if strings.HasPrefix(after, "/") && len(after) > 1 && isLower(after[1]) && strings.HasSuffix(before, `"`) {
		return true
	}
	if strings.HasSuffix(before, "#") && strings.Contains(text[l.start:l.end], "-") && strings.HasPrefix(after, " ") { // a chat channel
		return true
	}
	if strings.HasSuffix(before, "#") || strings.HasSuffix(before, "/") && before != "</" {
		return after != "" && strings.IndexByte(`/#)"`, after[0]) >= 0 && !strings.HasPrefix(after, `", "`) // a form's field, and what to fill in
	}
	return strings.HasPrefix(after, "@") || strings.HasPrefix(after, ">@") || strings.HasPrefix(after, "](") || strings.HasPrefix(after, "%")
}

func (s *search) chineseLabel(at int, word string, k kind) {
	l := label{kind: k, start: at, end: at + len(word)}
	for _, about := range []string{"学", "哈希", "指纹", "长度", "文件", "路径", "名称", "编号", "ID", " ID", "策略", "规则", "管理", "数", "桶", "地址", "合约", "提示", "类型", "加密方", "算法", "强度", "复杂度", "有效期", "锁", "》", "箱", "本", "框", "器"} {
		if strings.HasPrefix(s.text[l.end:], about) {
			return
		}
	}
	for _, cipher := range []string{"摩斯", "摩尔斯", "凯撒", "古典", "遗传"} { // 密码 is also a cipher or a code
		if word == "密码" && strings.HasSuffix(s.text[:at], cipher) {
			return
		}
	}
	for _, plain := range []string{"公开", "公共", "分页", "缓存", "幂等", "文档", "同步"} {
		if k != passwordLabel && strings.HasSuffix(strings.TrimRight(s.text[:at], " "), plain) {
			return
		}
	}
	s.valuesOf(l)
}

// splitLabel splits a word such as "apikeys" into its stem and what is glued before it.
func splitLabel(word string) (stem, glued string, plural bool) {
	for _, stem := range [...]string{
		"password", "passwd", "passphrase", "passcode", "pass", "pwd", "psw", "pw", "psk", "pin", "secret", "token", "key",
		"credential", "cred", "authorization", "auth", "bearer", "cookie", "login", "code", "sessdata", "sk", "totp", "ak", "wif",
	} {
		for _, plural := range [...]bool{false, true} {
			body := word
			if plural {
				body = strings.TrimSuffix(word, "s")
			}
			if strings.HasSuffix(body, stem) {
				return stem, strings.Clone(body[:len(body)-len(stem)]), plural
			}
		}
	}
	return "", "", false
}

func classify(stem, qualifier string, glued bool) kind {
	among := func(words string) bool { return qualifier != "" && strings.Contains(words, " "+qualifier+" ") }
	switch stem {
	case "password", "passwd", "passphrase", "passcode", "pwd":
		if among(" hashed encrypted ") {
			return noLabel
		}
		return passwordLabel
	case "pass", "pw", "psw", "psk":
		if among(" boarding rail day week season ski gym bus metro transit parking museum park mountain first second single next last game guest ") {
			return noLabel
		} else if !glued || among(" db user admin root smtp mail require ssh ftp wifi store key master ") {
			return passwordLabel
		}
	case "secret", "token":
		if plainQualifiers()[qualifier] && (stem == "token" && qualifier != "verification" && qualifier != "verify" && qualifier != "project") {
			return noLabel
		}
		return tokenLabel
	case "key":
		switch {
		case among(" wifi wpa wep network "):
			return passwordLabel
		case secretQualifiers()[qualifier] || strings.HasSuffix(qualifier, "api"):
			return tokenLabel
		case !glued && !plainQualifiers()[qualifier] && qualifier != "session":
			return weakLabel
		}
	case "code":
		if among(" door gate alarm lock safe garage unlock pin keypad ") {
			return pinLabel
		} else if among(" auth authorization access recovery backup ") {
			return tokenLabel
		}
	}
	if glued {
		return noLabel
	}
	switch stem {
	case "pin":
		return pinLabel
	case "credential", "cred", "login":
		return loginLabel
	case "bearer", "authorization", "sessdata", "cookie":
		return tokenLabel
	case "auth", "sk", "totp", "ak", "wif":
		return weakLabel
	}
	return noLabel
}

// wordAround returns the word that covers at, split at changes of case as in apiKey or APIKey.
func wordAround(text string, at int) (start, end int) {
	joins := func(i int) bool { // whether text[i] continues the word of text[i-1]
		a, b := text[i-1], text[i]
		if afterEscape(text, i) {
			return false
		}
		return isLetter(a) && (isLower(b) || isUpper(a) && isUpper(b) && (i+1 == len(text) || !isLower(text[i+1])))
	}
	for start = at; start > max(0, at-32) && joins(start); {
		start--
	}
	for end = at + 1; end < min(len(text), at+32) && joins(end); {
		end++
	}
	return start, end
}

// wordBefore returns the word that ends at, or one separator before, at.
func wordBefore(text string, at int) string {
	if at > 0 && strings.IndexByte(" _-.", text[at-1]) >= 0 {
		at--
	}
	end := at
	for at > max(0, end-4) && isDigit(text[at-1]) {
		at--
	}
	if at == 0 || !isLetter(text[at-1]) {
		return ""
	}
	start, _ := wordAround(text, at-1)
	return strings.ToLower(text[start:end])
}

func lowerInto(out []byte, letters string) []byte {
	for i := range len(letters) {
		out = append(out, letters[i]|0x20)
	}
	return out
}
