package secrets

import "strings"

// form is what a value is made of.
type form uint32

const (
	digitsForm form = iota

	hexForm
	uuidForm
	smallRandomForm // of small letters and digits
	capitalRandomForm
	mixedRandomForm
	base64Form
	prefixedForm // generated, with dashes, dots or underscores in it

	wordsForm
	phraseForm

	symbolRandomForm
	drawnLettersForm
	groupsForm
	numberedForm // words and digits
	dashedForm   // the same, with separators
	madeUpForm   // words and symbols
)

// family groups the forms that the same words introduce.
type family uint32

const (
	digitsFamily family = iota + 1
	generatedFamily
	wordsFamily
	passwordFamily
)

func (f form) family() family {
	switch {
	case f == digitsForm:
		return digitsFamily
	case f <= prefixedForm:
		return generatedFamily
	case f <= phraseForm:
		return wordsFamily
	}
	return passwordFamily
}

func formOf(v string) form {
	switch {
	case isDigits(v):
		return digitsForm
	case groupedLength(v) == len(v):
		return groupsForm
	case strings.Contains(v, " "):
		return phraseForm
	case isUUID(v):
		return uuidForm
	case len(v) >= 7 && isHex(strings.TrimPrefix(v, "0x")):
		return hexForm
	case !hasDigitOrSymbol(v) && isMadeOfWords(v):
		return wordsForm
	case isRandom(v) && !isBuiltOnWords(v), isScrambled(v):
		return randomFormOf(v)
	case alnumChars.holds(v):
		return numberedForm
	case strings.ContainsAny(v, passwordSymbols):
		return madeUpForm
	}
	return dashedForm
}

// isBuiltOnWords matches a short value whose letters are words, however odd its digits make it look.
func isBuiltOnWords(v string) bool {
	return len(v) < 28 && isMadeOfWords(strings.Map(lettersOnly, v)) && len(splitWords(v))*4 <= len(v)+3
}

func randomFormOf(v string) form {
	switch alnum := alnumChars.holds(v); {
	case consistsOf(v, isLower):
		return drawnLettersForm
	case alnum && isMixedCase(v):
		return mixedRandomForm
	case alnum && strings.ContainsFunc(v, func(r rune) bool { return isLower(byte(r)) }):
		return smallRandomForm
	case alnum:
		return capitalRandomForm
	case paddedBase64.holds(v):
		return base64Form
	case generatedChars.holds(v):
		return prefixedForm
	}
	return symbolRandomForm
}

func (d *description) describeValue(v string) {
	f := formOf(v)
	d.family = f.family()
	d.addCrossed(valueForm, uint32(f), 0)
	d.add(exactLength, uint32(f), uint32(min(len(v), 130)))
	d.add(roughLength, uint32(f), scale(len(v)))
	d.add(familyLength, uint32(d.family), scale(len(v)*len(v)))
	odd, pairs := oddPairs(v)
	d.addCrossed(passwordStrength, uint32(strength(v)), 0)
	d.addCrossed(oddness, uint32(8*odd/max(1, pairs)), 0)
	d.addCrossed(fillerValue, flags(isFiller(v)), 0)
	d.addCrossed(letterCase, flags(isMixedCase(v), isConstantName(v)), 0)
	if f == digitsForm {
		d.add(numberShape, uint32(len(v)), flags(isYear(v[:4]), strings.HasSuffix(v, "00"), v[0] == '1'))
		return
	}
	var seen charset
	for i := range len(v) {
		if c := v[i]; !isAlnum(c) && !seen[c] {
			seen[c] = true
			d.addCrossed(markInValue, uint32(c), 0)
		}
	}
	if d.family != generatedFamily || !d.describeGenerated(v, f) {
		d.describeMakeUp(v[:min(len(v), 64)])
	}
}

// describeGenerated tells how a generated value starts, and reports whether it is random throughout.
func (d *description) describeGenerated(v string, f form) (even bool) {
	if n := strings.IndexAny(v, "_-."); n > 0 && n <= 12 && f != uuidForm {
		d.add(namedPrefix, hashWord(v[:n]), 0)
		d.add(prefixRole, uint32(roleOf(v[:n])), flags(consistsOf(v[:n], isLower)))
	} else if f != uuidForm && f != hexForm {
		d.add(firstLetters, uint32(v[0]), uint32(v[1]))
		d.add(firstLetterAndLength, uint32(v[0]), uint32(len(v)))
	}
	even = isEvenlyRandom(v)
	isBase58 := len(v) >= 32 && !strings.ContainsAny(v, "0OIl_-+/")
	d.add(generatedShape, flags(even, isBase58, strings.HasPrefix(v, "0x")), 0)
	return even
}

// describeMakeUp tells which words are in a value, and how they are put together.
func (d *description) describeMakeUp(v string) {
	pattern := patternOf(v)
	d.add(patternStart, 8, hashWord(pattern[:min(len(pattern), 8)]))
	d.add(patternStart, 3, hashWord(pattern[:min(len(pattern), 3)]))
	d.add(patternEnd, 3, hashWord(pattern[max(0, len(pattern)-3):]))
	if d.family == wordsFamily {
		d.add(wordEnding, 2, hashWord(v[len(v)-2:]))
		d.add(wordEnding, 3, hashWord(v[len(v)-3:]))
	}
	d.scratch = appendTerms(d.scratch[:0], v)
	d.addCrossed(innerCount, uint32(min(len(d.scratch), 8)), 0)
	for i, t := range d.scratch {
		if t.isWord() {
			d.addCrossed(innerRole, flags(i == 0), uint32(t.role))
			d.add(innerWord, t.hash, 0)
		}
	}
}

// patternOf gives each run of capitals, small letters, digits or symbols one sign: Tiger2024! is "ul4!".
func patternOf(v string) string {
	pattern := make([]byte, 0, 64)
	for i := range len(v) {
		c, last := v[i], len(pattern)-1
		switch {
		case isDigit(c) && i > 0 && isDigit(v[i-1]):
			pattern[last] = min(pattern[last]+1, '5')
			continue
		case isDigit(c):
			c = '1'
		case isUpper(c):
			c = 'u'
		case isLower(c):
			c = 'l'
		case digitsAndSymbols[c]:
			c = '!'
		}
		if last < 0 || pattern[last] != c {
			pattern = append(pattern, c)
		}
	}
	return string(pattern)
}

// groupedLength returns the length of the four or more groups of four that v starts with, as app passwords are issued, or 0.
func groupedLength(v string) int {
	groups := 0
	for at := 0; alnumChars.end(v, at) == at+4; at += 5 {
		groups++
		if at+4 == len(v) || v[at+4] != v[4] || !isGroupGap(v[4]) {
			break
		}
	}
	if groups < 4 {
		return 0
	}
	return groups*5 - 1
}

// isDrawnGroups reports whether v starts with such groups, and they are no words.
func isDrawnGroups(v string) bool {
	n := groupedLength(v)
	return n > 0 && !isMadeOfWords(v[:n])
}
