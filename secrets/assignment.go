package secrets

import (
	"cmp"
	"slices"
	"strings"
)

// isPlainlyAssigned matches a generated value or a made-up password that is assigned to an unmistakable label.
// The network has no say in these, so no word elsewhere can talk it out of one, nor can training it again lose one.
func (s *search) isPlainlyAssigned(value span, d *description) bool {
	label, v := cmp.Or(assignedLabel(d.before), predicatedLabel(d.after)), s.text[value.start:value.end]
	isNameInCode := s.kind == codeFile && label != plainRole && !s.isLiteral(value)
	if label == plainRole || isNameInCode || isFiller(v) {
		return false
	}
	if isPGPName := (len(v) == 16 || len(v) == 40) && isHex(v) && strings.ToUpper(v) == v; isPGPName && label != passwordRole {
		return false
	}
	if isGenerated(v) || (len(v) >= 14 && isScrambled(v)) {
		return true
	}
	if label == passwordRole && isMashed(v) {
		return true
	}
	rest := s.text[value.end:min(len(s.text), value.end+2)]
	if goesOn := len(rest) == 2 && strings.IndexByte(":/([", rest[0]) >= 0 && rest[1] > ' '; goesOn || label != passwordRole {
		return false
	}
	switch d.family {
	case digitsFamily:
		return len(v) >= 6 && (!isDate(v) || v < "2020") && endsClause(s.text[value.end:])
	case wordsFamily:
		assigned := termAt(d.before, len(d.before)-1).role == assignmentRole && termAt(d.after, 0).role == newlineRole
		isLoneNoun := assigned && s.kind != codeFile && isNoun(v)
		return isLoneNoun || isChain(v)
	}
	isMadeUp := strength(v) >= 2 || (isMarkedWord(v) && !isReference(v))
	return isMadeUp && isAlnum(v[0]) && !strings.Contains(v, ":") && !isLocation(v)
}

// isGenerated matches a token, even one whose letters happen to be pronounceable, but not a name that only ends in a few random ones.
func isGenerated(v string) bool {
	if len(v) < 16 {
		return false
	}
	if alnumChars.holds(v) {
		hasManyDigits := strings.Count(strings.Map(lettersOnly, v), " ") >= 3
		isChoppedByDigits := hasManyDigits && len(splitWords(v)) >= 3 && !isMixedCase(v)
		return isChoppedByDigits || isToken(v)
	}
	return isToken(v) && (isRandom(v[len(v)/2:]) || isRandom(v[:len(v)/2]))
}

// isChain matches a passphrase of four or more words joined by dashes.
func isChain(v string) bool {
	return strings.Count(v, "-") >= 3 && !slices.ContainsFunc(splitWords(v), func(word string) bool {
		return roles(fillerRole, passwordRole, secretRole, grammarRole, prepositionRole, negationRole).has(roleOf(word))
	})
}

// isNoun matches a word that does not end as those do that say what a password is like.
func isNoun(v string) bool {
	endings := [...]string{"ed", "ing", "ly", "tion", "able", "ory", "less", "ive", "al", "ary", "ent", "ant", "en", "ete", "where", "password"}
	return consistsOf(v, isLower) && !slices.ContainsFunc(endings[:], func(ending string) bool { return strings.HasSuffix(v, ending) })
}

// isLiteral reports whether a value in code is quoted or in a comment, and so is no name.
func (s *search) isLiteral(value span) bool {
	lead := s.text[lineStart(s.text, value.start):value.start]
	isQuoted := lead != "" && isQuote(lead[len(lead)-1])
	return isQuoted || strings.Contains(lead, "# ") || strings.Contains(lead, "// ")
}

func (t term) isOneOf(words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return t.hash == hashWord(word) })
}

// assignedLabel returns the role of the label to which terms assign what follows them, if it can mean only a credential.
func assignedLabel(terms []term) role {
	at := len(terms) - 1
	joint := termAt(terms, at)
	if !assigns(terms) {
		return plainRole
	}
	at = labelBefore(terms, at-1)
	label, qualifier := termAt(terms, at), termAt(terms, at-1)
	if !label.role.namesCredential() || isNameOfSomethingElse(terms, at) {
		return plainRole
	}
	switch {
	case label.isOneOf("passwords"), label.isOneOf("pass") && joint.hash != '=':
	case label.role == passwordRole:
		return passwordRole
	case label.isOneOf("secret", "恢复码") && !qualifier.isOneOf("existing"): // unlike a token or a key, a page's or a session's is no id
		return secretRole
	case makesIdentifier(qualifier):
	case label.role == secretRole:
		return secretRole
	case label.isOneOf("key") && makesKeySecret(label, qualifier):
		return secretRole
	}
	return plainRole
}

// makesIdentifier matches the words after which a token or a key is no credential. Those of a cluster, a channel or a project are.
func makesIdentifier(qualifier term) bool {
	isPlain := qualifier.role == plainQualifierRole && !qualifier.isOneOf("project")
	return isPlain || qualifier.isOneOf(
		"page", "doc", "document", "file", "image", "message", "event", "job", "build", "trace", "request", "issue",
		"contract", "mint", "hash", "index", "host", "input", "max", "文档")
}

// assigns reports whether terms end in a colon, an equals sign, "is", or the "to" of "changed ... to".
func assigns(terms []term) bool {
	last := len(terms) - 1
	switch joint := termAt(terms, last); {
	case joint.hash == '-', joint.hash == '|':
		return termAt(terms, last-1).role == passwordRole
	case joint.role == assignmentRole:
		return true
	case joint.isOneOf("to"):
		for i := last - 1; termAt(terms, i).isWord(); i-- {
			if terms[i].isOneOf("changed", "set", "reset", "rotated") {
				return true
			}
		}
		return false
	default:
		return joint.isOneOf("is", "是", "为")
	}
}

// predicatedLabel returns passwordRole if terms go on to say that what came before them "is the password".
func predicatedLabel(terms []term) role {
	at := 1
	if termAt(terms, at).isOneOf("the", "my", "our") {
		at++
	}
	label, next := termAt(terms, at), termAt(terms, at+1)
	namesPassword := label.role == passwordRole && !label.isOneOf("pass")
	endsThere := !next.isWord() || next.isOneOf("for")
	if namesPassword && endsThere && termAt(terms, 0).isOneOf("is", "是", "就是") {
		return passwordRole
	}
	return plainRole
}

// labelBefore steps back from at over what may stand between a label and its value: the end of
// an index or a type, as in code, or what the credential is for.
func labelBefore(terms []term, at int) int {
	switch t := termAt(terms, at); {
	case t.hash == ']', t.role == numberRole && !t.joined:
		return at - 1
	case t.isOneOf("string", "str") && !t.joined:
		if termAt(terms, at-1).hash == ':' {
			return at - 2
		}
		return at - 1
	case t.role.namesCredential():
		return at
	}
	const mostWords = 5
	for i := at; i > at-mostWords && termAt(terms, i).isWord() && !roles(linkRole, negationRole, identifierRole, aboutRole).has(terms[i].role); i-- {
		if terms[i].isOneOf("for") {
			return i - 1
		}
	}
	return at
}

// isNameOfSomethingElse matches a label that is part of a path, of 1Password or publicKeyToken, or of "the ticket for the password".
func isNameOfSomethingElse(terms []term, at int) bool {
	isPassword := termAt(terms, at).role == passwordRole // after a slash, it is that of "user/password"
	for termAt(terms, at).joined {
		at--
	}
	inPath := !isPassword && termAt(terms, at-1).hash == '/' && termAt(terms, at-2).isWord()
	if first := termAt(terms, at); inPath || first.role == numberRole || first.isOneOf("public", "hashed") {
		return true
	}
	for i := at - 1; i >= max(1, at-4) && terms[i].isWord(); i-- {
		if terms[i].isOneOf("for", "of") {
			return true
		}
	}
	return false
}

// makesKeySecret reports whether a key is a credential: as the end of a name in capitals, or by the word before it.
func makesKeySecret(key, qualifier term) bool {
	endsConstant := key.joined && key.capitals
	return endsConstant || roles(secretQualifierRole, secretRole).has(qualifier.role) || qualifier.isOneOf("my", "your")
}
