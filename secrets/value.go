package secrets

import (
	"slices"
	"strings"
	"unicode/utf8"
)

func (l label) rule() string {
	if l.kind >= loginLabel {
		return passwordRule
	}
	return labelledRule
}

// accepts decides whether c is the secret that the label announces.
func (l label) accepts(c candidate) bool {
	v := c.text
	if len(v) < 4 || v[0] >= utf8.RuneSelf || v[0] == '.' && isMadeOfWords(strings.Map(withoutDigit, v)) {
		return false
	}
	if l.kind == pinLabel {
		return isDigits(strings.TrimSuffix(v, "#")) && len(v) <= 9 && !isYear(v) && !strings.HasPrefix("1234567890", v) && !c.inCode && (c.distance == beside || c.distance == near && c.assigned)
	}
	if l.kind == passwordLabel && !c.inCode && (c.distance == beside && isDrawnLetters(v, c.assigned) || (c.distance == beside || c.distance == near && c.assigned) && c.quoted && isPhrase(v, l.phrase)) {
		return true
	}
	if name, _, named := strings.Cut(v, "="); named && namesIdentifier(name) || isAlgorithm(v) {
		return false
	}
	if isMadeOfWords(v) && (c.distance > beside || l.kind != passwordLabel) || isReference(v) || isLocation(v) || isPublic(v) {
		return false
	}
	if isToken(v) && (!c.inCode || c.quoted || len(v) >= 20 && !strings.Contains(v, ".")) {
		return l.acceptsToken(c)
	}
	if isFiller(v) && (l.kind != passwordLabel || isMasked(v) || len(v) > 20) || c.inCode && !c.quoted && (!c.inRemark || strength(v) < 3) {
		return false
	}
	switch {
	case l.kind == passwordLabel && c.distance == beside:
		return isChosen(c)
	case l.kind == passwordLabel && c.distance == near:
		return strength(v) >= 2 || isDigits(v) && len(v) >= 6 && (c.assigned || c.last) && !isDate(v)
	case l.kind == passwordLabel:
		return strength(v) >= 3 && strings.ContainsAny(v, "0123456789")
	case l.kind == tokenLabel && c.distance == beside:
		return len(v) >= 8 && strength(v) >= 2 && (c.assigned && !c.inCode || strength(v) >= 3) && !slices.ContainsFunc(splitWords(v), func(w string) bool { return w == "key" || w == "token" })
	case l.kind == loginLabel:
		return c.distance == beside && strength(v) >= 4
	}
	return l.kind == tokenLabel && c.distance == near && strength(v) >= 4
}

func (l label) acceptsToken(c candidate) bool {
	v := c.text
	// Hashes and UUIDs are everywhere, so they count only when plainly assigned to the label.
	ambiguous := isUUID(v) || isHex(strings.TrimPrefix(v, "0x"))
	switch {
	case l.kind == loginLabel && c.distance > beside, l.doubtful && isHex(v) && (len(v) == 40 || len(v) == 64):
		return false
	case l.kind == weakLabel || l.kind == loginLabel:
		return len(v) >= 20 && !isUUID(v) && !hasIDPrefix(v) && (c.distance == beside || c.distance == near && (c.assigned || c.quoted || !ambiguous)) && (len(v) != 40 || !ambiguous || l.compound && c.distance == beside)
	case c.distance == beside:
		return true
	case hasIDPrefix(v):
		return false
	case c.distance == near:
		return len(v) >= 16 || l.kind == passwordLabel
	}
	return (len(v) >= 20 || len(v) >= 16 && l.kind == passwordLabel && consistsOf(v, isAlnum)) && (!ambiguous || c.assigned && !isUUID(v) && (len(v) != 40 || c.last))
}

var (
	// Words that say what a password is like, or stand in for one.
	stateWords = wordSet(`true false null none nil undefined empty blank string number boolean integer varchar text object bytes unknown optional
		default same hidden unset missing invalid incorrect wrong correct secure strong weak never always forgotten unchanged mandatory
		keychain keyring bitwarden lastpass keepass keepassxc vault vaultwarden dashlane above below manual prompt stdin auto random absent present
		value input field login admin user username postgres guest mysql redis test testing foobar hashed plain plaintext bcrypt scrypt argon
		failure success enabled disabled minimum maximum confirm reset change forgot please enter type`)
	// Words of which rules and messages about passwords are made.
	policyWords = wordSet(`least most must should min max characters character chars digits digit letters length long short days minutes attempts expires expired see step page section item entry`)
	// Words of which placeholders are made.
	fillerWords = wordSet(`your yours my example sample placeholder redacted changeme change replace replaceme insert todo tbd dummy fake here
		password passwd pass pwd passphrase secret token key apikey xxx removed masked hidden`)
	// Names of formats, products and algorithms that have digits in them.
	technicalWords = wordSet(`sha md aes rsa ed x hs rs es utf base oauth argon pbkdf wpa tls ssl ipv http h v gpt claude win windows ubuntu python node
		ios macos iso rfc cve pkcs fido u bip erc secp chacha poly int uint float s k log kerberos ldap saml qwen glm deepseek kimi mistral sm llama gemini pg postgres mysql nist sp
		hmac gcm cbc ctr oaep pss ecdsa ecdh psk sae`)
)

// isDrawnLetters matches a generated password without digits: a mail provider's sixteen small letters,
// fewer if they are plainly assigned, or letters in shuffled case.
func isDrawnLetters(v string, assigned bool) bool {
	if len(v) < 8 || !consistsOf(v, isLetter) || isFiller(v) {
		return false
	}
	odd, _ := oddPairs(v)
	return odd >= 2 && ((len(v) == 16 || assigned && 3*odd >= len(v)) && consistsOf(v, isLower) || 3*len(splitWords(v)) >= len(v))
}

// isPhrase matches a passphrase. Under any other label it must have a number in it, as a message seldom does.
func isPhrase(v string, announced bool) bool {
	spaces := strings.Count(v, " ")
	return (announced && spaces >= 3 || spaces >= 2 && spaces <= 7 && strings.ContainsAny(v, "0123456789") && !strings.ContainsAny(v, "/=(") && !strings.Contains(v, " -")) && !isReference(v) && !slices.ContainsFunc(splitWords(v), func(word string) bool {
		return word != "my" && (fillerWords()[word] || stateWords()[word] || !announced && policyWords()[word])
	})
}

// isAlgorithm matches names such as PBKDF2-HMAC-SHA256.
func isAlgorithm(v string) bool {
	if len(v) > 32 || !strings.Contains(v, "-") {
		return false
	}
	words := splitWords(v)
	return len(words) >= 2 && !slices.ContainsFunc(words, func(word string) bool { return !technicalWords()[word] })
}

// isChosen judges a value that stands right beside a password label.
func isChosen(c candidate) bool {
	v := c.text
	if isDigits(v) {
		return len(v) >= 6 || !isYear(v) && (c.assigned || c.last) && !c.inCode
	}
	if !isMadeOfWords(v) && !strings.Contains(v, " ") {
		return strength(v) >= 1 && (c.assigned || c.quoted || strength(v) >= 2 || c.last) || c.assigned && len(v) >= 8 && strings.ContainsAny(v[1:], "!@#$%&")
	}
	// Plain words are a password only where nothing else could be meant.
	words := splitWords(v)
	for _, word := range words {
		if fillerWords()[word] || len(words) <= 2 && (stateWords()[word] || aboutWords()[word]) || strings.Contains(word, "password") {
			return false
		}
	}
	switch {
	case len(v) < 6 || !c.last && !c.quoted || strings.ContainsAny(v, "_./:"):
		return false
	case strings.Contains(v, " "):
		return c.quoted && c.assigned && len(words) >= 4 && len(words) <= 7 && isLower(v[0]) && !slices.ContainsFunc(words, func(w string) bool { return len(w) < 3 || w == "the" })
	case len(words) >= 3:
		return len(v) >= 14 && (c.assigned || len(words) >= 4) && (c.quoted || !isLower(v[0]) || strings.Contains(v, "-"))
	}
	for _, ending := range [...]string{"ed", "ing", "ly", "tion", "able", "ory", "less", "ive", "ment", "only"} {
		if strings.HasSuffix(v, ending) {
			return false
		}
	}
	return c.assigned && (strings.ToLower(v) == v && (len(words) == 1 || len(v) >= 14) || c.quoted && !c.inCode && !strings.Contains(v, "-"))
}

// isCommandPassword judges a value whose place, in a URL or a command, already says that it is a password.
func isCommandPassword(v string) bool {
	return len(v) >= 4 && !isReference(v) && !isMasked(v) && strings.ToUpper(v) != strings.ToLower(v) &&
		(isToken(v) || isChosen(candidate{text: v, assigned: true, last: true})) || isDigits(v) && len(v) >= 6
}

// strength counts the signs that a word was made up as a password. Names of things get 0.
func strength(v string) int {
	var lower, upper, digits, symbols, joints int
	for i := range len(v) {
		switch c := v[i]; {
		case isLower(c):
			lower++
		case isUpper(c):
			upper++
		case isDigit(c):
			digits++
		case c >= utf8.RuneSelf || c == ' ':
			return 0
		case strings.IndexByte("-_./:", c) >= 0:
			joints++
		case strings.IndexByte("!@#$%^&*?+~", c) >= 0:
			symbols++
		case !isRandom(v):
			return 0
		}
	}
	words := splitWords(v)
	if len(v) < 6 || len(v) > 64 || len(words) == 0 || isDate(v) || digits == 0 && symbols == 0 {
		return 0
	}
	counted := isDigit(v[0]) && len(words) == 1 && digits <= 4 && strings.HasSuffix(strings.ToLower(v), words[0]) // 30days, 1Password
	ticket := lower == 0 && joints > 0
	if symbols == 0 && (counted || ticket || technicalWords()[words[0]] && len(words) <= 3 && digits <= 5) ||
		digits == 0 && (lower+upper < 6 || !strings.ContainsAny(v[1:len(v)-1], "!@#$%&")) ||
		strings.Contains(v, "/") && !isRandom(v) || joints >= 3 && len(v) > 24 || strings.Contains(v, "%20") || strings.Contains(v, "%2F") || strings.Contains(v, "%2C") || isShortcut(v) {
		return 0
	}
	score := 1 + min(symbols, 1)*2
	if digits >= 2 && (joints == 0 || upper > 0) {
		score++
	}
	if upper > 0 && lower > 0 && len(v) >= 8 && digits > 0 {
		score++
	}
	return score
}

func isShortcut(v string) bool {
	key, _, combined := strings.Cut(strings.ToLower(v), "+")
	return combined && strings.Contains(" ctrl control cmd command alt option shift win meta ", " "+key+" ")
}

// isAppPassword matches four groups of four random letters, as Google and Apple issue.
func isAppPassword(v string, c candidate) bool {
	if len(v) < 19 || len(v) > 19 && isAlnum(v[19]) {
		return false
	}
	for i := range 19 {
		if i%5 == 4 && v[i] != ' ' && v[i] != '-' || i%5 != 4 && !isLower(v[i]) {
			return false
		}
	}
	odd, _ := oddPairs(v[:19])
	return (odd >= 2 || c.distance == beside && c.assigned) && !isFiller(v[:19]) && !strings.Contains(v, "your")
}

// isGrouped matches six groups of four random characters, as WordPress issues.
func isGrouped(v string) bool {
	joined := strings.ReplaceAll(v, " ", "")
	return len(v) == 29 && len(joined) == 24 && v[4] == ' ' && v[14] == ' ' && v[24] == ' ' && consistsOf(joined, isAlnum) && isRandom(joined)
}

// isReference reports whether v is code or a template that names a value kept elsewhere.
func isReference(v string) bool {
	if v == "" {
		return true
	}
	for _, mark := range [...]string{"${", "{{", "$(", "%(", "%s", "%v", "#{", "<%", "()", "=$", "[^", "__"} {
		if strings.Contains(v, mark) && (mark != "__" || !isRandom(v)) {
			return true
		}
	}

	switch first := v[0]; {
	case first == '<' || first == '[' || first == '{' || first == '-' && len(v) > 1 && (v[1] == '-' || len(v) == 2):
		return true
	case first == '$' || first == '%' || first == '!' || first == '@' || first == '&':
		name := strings.TrimPrefix(strings.TrimSuffix(v[1:], "%"), "env:")
		return isConstantName(name) || isMadeOfWords(name) || first == '@' && len(name) == 40 && isHex(name)
	}
	if n := strings.IndexAny(v, "(["); n > 0 && keyChars.end(v, 0) == n && !isRandom(v) {
		return true
	}
	return isConstantName(v) && strings.Contains(v, "_") && !isRandom(v)
}

func isConstantName(v string) bool {
	return v != "" && !isDigit(v[0]) && strings.Trim(v, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") == ""
}

// isLocation reports whether v is a URL, path, host, file name or mail address.
func isLocation(v string) bool {
	if strings.Contains(v, "://") || strings.HasPrefix(v, "~/") || strings.HasPrefix(v, "./") || strings.HasPrefix(v, "../") || strings.HasPrefix(v, "arn:") {
		return true
	}
	if dot := strings.LastIndexByte(v, '.'); dot > 0 {
		if _, host, _ := strings.Cut(v, "@"); strings.Count(host, ".") == 3 && strings.Trim(host, "0123456789.:") == "" {
			return true
		}
		ending, _, _ := strings.Cut(v[dot+1:], ":")
		if fileEndings()[ending] || strings.Count(v, ".") >= 2 && strings.Trim(v, "v0123456789.:/") == "" {
			return true
		}
	}
	first, _, nested := strings.Cut(strings.TrimLeft(v, "/#!$"), "/")
	return nested && !strings.ContainsAny(v, "+=") && (v[0] == '/' || strings.Count(v, "/") >= 2) && len(first) > 1 && strings.ToLower(first) == first && isMadeOfWords(first)
}

var fileEndings = wordSet(`com org net io cn dev ai app co edu local lan internal md txt json json5 yaml yml toml env ini conf cfg pem key pub
	kdbx gpg age enc sh py js ts mjs go html png jpg pdf csv log db sqlite p12 crt xml zip gz`)

// isPublic reports whether v is a hash, public key or address by its own form.
func isPublic(v string) bool {
	for _, prefix := range [...]string{
		"sha1-", "sha256", "sha384", "sha512", "SHA256:", "md5:", "h1:", "$2a$", "$2b$", "$2y$", "$argon2", "$6$", "$5$", "$1$", "$y$", "$apr1$", "pbkdf2", "scrypt:",
		"ssh-", "AAAAB3Nza", "AAAAC3Nza", "AAAAE2Vj", "age1", "pk_", "pk-", "npub1", "xpub", "bc1", "data:", "MIIBIjAN", "MFkwEw", "MCowBQ", "phc_", "bascn", "shtcn", "doccn", "doxcn", "wikcn", "fldcn",
	} {
		if strings.HasPrefix(v, prefix) && !isHex(v) {
			return true
		}
	}
	return len(v) == 42 && strings.HasPrefix(v, "0x") || // a wallet address
		(len(v) == 40 || len(v) == 16) && isHex(v) && strings.ToUpper(v) == v && !isDigits(v) || // a PGP fingerprint or key id
		len(v) >= 20 && strings.Trim(v, "ACGT") == "" || // DNA
		len(v) == 18 && strings.HasPrefix(v, "1Z") && isConstantName(v[1:]) || // a UPS parcel
		len(v) == 87 && v[0] == 'B' // a Web Push public key
}

// hasIDPrefix matches the type_xxxx form in which services write identifiers.
func hasIDPrefix(v string) bool {
	n := strings.IndexAny(v, "_-:")
	return n >= 2 && n <= 12 && !isUUID(v) && strings.Trim(v[:n], "abcdefghijklmnopqrstuvwxyz") == "" && !strings.HasSuffix(v[:n], "k")
}

func isYear(v string) bool {
	return len(v) == 4 && (strings.HasPrefix(v, "19") || strings.HasPrefix(v, "20"))
}

func isDate(v string) bool {
	return len(v) >= 7 && isYear(v[:4]) && strings.Trim(v, "0123456789-/.:TZQ+") == "" && (!isDigits(v) || len(v) == 8 && v[4] <= '1')
}

func withoutDigit(r rune) rune {
	if r >= '0' && r <= '9' {
		return -1
	}
	return r
}
