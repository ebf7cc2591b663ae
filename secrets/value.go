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
		return isToken(v) || strength(v) >= 1 || len(v) >= 8 && (strings.ContainsAny(v[1:], "!@#$%&") || alnumChars.holds(v) && !isFiller(v))
	}
	// Of plain words, those that name a password or stand in for one are left.
	words := splitWords(v)
	return len(v) >= 6 && !strings.ContainsAny(v, "_./: ") && (len(v) >= 14 || len(words) == 1 && isLower(v[1])) && !slices.ContainsFunc(words, func(word string) bool {
		r := roleOf(word)
		return r == fillerRole || r == passwordRole || r == secretRole || r == keyRole || r != plainRole && len(words) <= 2 || strings.Contains(word, "password")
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
	if lower+upper == 0 || isDate(v) || digits == 0 && symbols == 0 {
		return 0
	}
	words := splitWords(v)
	counted := isDigit(v[0]) && len(words) == 1 && digits <= 4 && strings.HasSuffix(strings.ToLower(v), words[0]) // 30days, 1Password
	ticket := lower == 0 && joints > 0
	if symbols == 0 && (counted || ticket || isTechnical(words[0]) && len(words) <= 3 && digits <= 5) ||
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

// isName matches a handle, an issue, a colour, a pattern, or a long name in code, which have digits and symbols but are seldom passwords.
func isName(v string) bool {
	if v[0] == '@' && wordChars.end(v, 1) == len(v) || v[0] == '#' && isHex(v[1:]) || strings.HasSuffix(v, "*") && strings.IndexByte("./-_", v[len(v)-2]) >= 0 {
		return true
	}
	return len(v) >= 20 && isLetter(v[0]) && isLetter(v[len(v)-1]) && alnumChars.holds(v) && isMixedCase(v) && !isRandom(v)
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
	return len(v) == 42 && strings.HasPrefix(v, "0x") || // a wallet address
		len(v) >= 20 && strings.Trim(v, "ACGT") == "" || // DNA
		len(v) == 18 && strings.HasPrefix(v, "1Z") && isConstantName(v[1:]) || // a UPS parcel
		len(v) == 87 && v[0] == 'B' // a Web Push public key
}

func isYear(v string) bool {
	return len(v) == 4 && (strings.HasPrefix(v, "19") || strings.HasPrefix(v, "20"))
}

func isDate(v string) bool {
	return len(v) >= 7 && isYear(v[:4]) && strings.Trim(v, "0123456789-/.:TZQ+") == "" && (!isDigits(v) || len(v) == 8 && v[4] <= '1')
}
