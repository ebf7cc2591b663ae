package secrets

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// isCommandPassword judges a value whose place, in a URL or a command, already says that it is a password.
func isCommandPassword(v string) bool {
	switch {
	case len(v) < 4 || isReference(v) || isMasked(v):
		return false
	case isDigits(v):
		return len(v) >= 6
	case !isMadeOfWords(v):
		isMarkedOrPlain := strings.ContainsAny(v[1:], "!@#$%&") || (alnumChars.holds(v) && !isFiller(v))
		return isToken(v) || strength(v) >= 1 || (len(v) >= 8 && isMarkedOrPlain)
	}
	// Of plain words, those that name a password or stand in for one are left.
	words := splitWords(v)
	isOneWord := len(words) == 1 && isLower(v[1])
	isPhraseOrWord := len(v) >= 14 || (len(v) >= 6 && isOneWord)
	return isPhraseOrWord && !strings.ContainsAny(v, "_./: ") && !slices.ContainsFunc(words, func(word string) bool {
		r := roleOf(word)
		isShortKnownName := r != plainRole && len(words) <= 2
		return isShortKnownName || roles(fillerRole, passwordRole, secretRole, keyRole).has(r) || strings.Contains(word, "password")
	})
}

// strength counts the signs that a word was made up as a password. Names of things get 0.
func strength(v string) int {
	if len(v) < 6 || len(v) > 64 {
		return 0
	}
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
	if lower+upper == 0 || digits+symbols == 0 || isDate(v) {
		return 0
	}
	words := splitWords(v)
	counted := isDigit(v[0]) && len(words) == 1 && digits <= 4 && strings.HasSuffix(strings.ToLower(v), words[0]) // 30days, 1Password
	ticket := lower == 0 && joints > 0
	technical := isTechnical(words[0]) && len(words) <= 3 && digits <= 5
	isPlainName := symbols == 0 && (counted || ticket || technical)
	isDecoratedWord := digits == 0 && (lower+upper < 6 || !strings.ContainsAny(v[1:len(v)-1], "!@#$%&"))
	isLongChain := joints >= 3 && len(v) > 24
	isAddress := isLongChain || containsOneOf(v, "%20", "%2F", "%2C") || (strings.Contains(v, "/") && !isRandom(v))
	if isPlainName || isDecoratedWord || isAddress || isShortcut(v) {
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

// isName matches a handle, an issue, a colour, a pattern, or a long name in code, which have digits and symbols but are seldom passwords.
func isName(v string) bool {
	isHandle := v[0] == '@' && wordChars.end(v, 1) == len(v)
	isIssueOrColour := v[0] == '#' && isHex(v[1:])
	isPattern := strings.HasSuffix(v, "*") && strings.IndexByte("./-_", v[len(v)-2]) >= 0
	if isHandle || isIssueOrColour || isPattern {
		return true
	}
	isLongWord := len(v) >= 20 && isLetter(v[0]) && isLetter(v[len(v)-1])
	return isLongWord && alnumChars.holds(v) && isMixedCase(v) && !isRandom(v)
}

func isTechnical(word string) bool {
	return roleOf(word) == technicalRole || strings.Contains(" sha md aes oauth wpa node ", " "+word+" ")
}

func isShortcut(v string) bool {
	key, _, combined := strings.Cut(strings.ToLower(v), "+")
	return combined && strings.Contains(" ctrl control cmd command alt option shift win meta ", " "+key+" ")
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

	switch v[0] {
	case '<', '[', '{':
		return true
	case '-':
		if isOption := len(v) == 2 || strings.HasPrefix(v, "--"); isOption {
			return true
		}
	case '$', '%', '!', '@', '&':
		name := strings.TrimPrefix(strings.TrimSuffix(v[1:], "%"), "env:")
		isCommit := v[0] == '@' && len(name) == 40 && isHex(name)
		return isCommit || isConstantName(name) || isMadeOfWords(name)
	}
	if n := strings.IndexAny(v, "(["); n > 0 && keyChars.end(v, 0) == n && !isRandom(v) {
		return true
	}
	return isConstantName(v) && strings.Contains(v, "_") && !isRandom(v)
}

func isConstantName(v string) bool {
	return v != "" && !isDigit(v[0]) && hasOnly(v, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_")
}

// isLocation reports whether v is a URL, path, host, file name or mail address.
func isLocation(v string) bool {
	if strings.Contains(v, "://") || startsWithOneOf(v, "~/", "./", "../", "arn:") {
		return true
	}
	if dot := strings.LastIndexByte(v, '.'); dot > 0 {
		if _, host, _ := strings.Cut(v, "@"); strings.Count(host, ".") == 3 && hasOnly(host, "0123456789.:") {
			return true
		}
		ending, _, _ := strings.Cut(v[dot+1:], ":")
		isVersionOrIP := strings.Count(v, ".") >= 2 && hasOnly(v, "v0123456789.:/")
		if isVersionOrIP || fileEndings()[ending] {
			return true
		}
	}
	first, _, nested := strings.Cut(strings.TrimLeft(v, "/#!$"), "/")
	if !nested || strings.ContainsAny(v, "+=") {
		return false
	}
	isRootedOrDeep := v[0] == '/' || strings.Count(v, "/") >= 2
	return isRootedOrDeep && len(first) > 1 && strings.ToLower(first) == first && isMadeOfWords(first)
}

var fileEndings = wordSet(`com org net io cn dev ai app co edu local lan internal md txt json jsonl json5 yaml yml toml env ini conf cfg pem key pub
	kdbx gpg age enc sh py js ts mjs go html png jpg pdf csv gif svg webp jpeg mp3 mp4 xlsx docx log db sqlite p12 crt xml zip gz`)

// isPublic reports whether v is a hash, public key or address by its own form.
func isPublic(v string) bool {
	for _, prefix := range [...]string{
		"sha1-", "sha256", "sha384", "sha512", "SHA256:", "md5:", "h1:", "$2a$", "$2b$", "$2y$", "$argon2", "$6$", "$5$", "$1$", "$y$", "$apr1$", "pbkdf2", "scrypt:",
		"ssh-", "AAAAB3Nza", "AAAAC3Nza", "AAAAE2Vj", "age1", "pk_", "pk-", "npub1", "xpub", "bc1", "cosmos1", "data:", "MIIBIjAN", "MFkwEw", "MCowBQ", "phc_", "bascn", "shtcn", "doccn", "doxcn", "wikcn", "fldcn",
	} {
		if strings.HasPrefix(v, prefix) && !isHex(v) {
			return true
		}
	}
	isWalletAddress := len(v) == 42 && strings.HasPrefix(v, "0x")
	isDNA := len(v) >= 20 && hasOnly(v, "ACGT")
	isParcelNumber := len(v) == 18 && strings.HasPrefix(v, "1Z") && isConstantName(v[1:])
	isWebPushKey := len(v) == 87 && v[0] == 'B'
	return isWalletAddress || isDNA || isParcelNumber || isWebPushKey
}

func isYear(v string) bool {
	return len(v) == 4 && (strings.HasPrefix(v, "19") || strings.HasPrefix(v, "20"))
}

func isDate(v string) bool {
	if len(v) < 7 || !isYear(v[:4]) || !hasOnly(v, "0123456789-/.:TZQ+") {
		return false
	}
	isCompactDate := len(v) == 8 && v[4] <= '1'
	return isCompactDate || !isDigits(v)
}
