package secrets

import (
	"strings"
	"sync"
)

// followers lists, for each letter from a to z, the letters that commonly follow it in English, code and pinyin.
var followers = [26]string{
	"bcdfgiklmnoprstuvwxyz", "aeijlorsuy", "acehiklorstuy", "abdegilorsuy", "abcdefgilmnpqrstvwxy", "aefilortuy", "aeghilmnorsu",
	"aeimortu", "abcdefgklmnoprstuvxz", "aeiosu", "aeinsu", "adefilopstuy", "abeilmopsuy", "acdefgiklnopstuvy", "abcdfgiklmnoprstuvwx",
	"aehiloprstuy", "iu", "acdefgiklmnoprstuvy", "acehiklmopstuwy", "acehilmoprstuwy", "abcdefgilmnoprst", "aeio", "aehinors", "aceipt",
	"aeimnopstu", "aehiou",
}

var commonPairs = sync.OnceValue(func() (table [26]uint32) {
	for first, letters := range followers {
		for _, second := range letters {
			table[first] |= 1 << (second - 'a')
		}
	}
	return table
})

// oddPairs counts neighbouring letters and digits, and those among them that words seldom have.
func oddPairs(v string) (odd, pairs int) {
	common := commonPairs()
	for i := 1; i < len(v); i++ {
		a, b := v[i-1], v[i]
		if !isAlnum(a) || !isAlnum(b) {
			continue
		}
		pairs++
		switch {
		case isDigit(a) || isDigit(b):
			if isDigit(a) != isDigit(b) {
				odd++
			}
		case isLower(a) && isUpper(b):
			// In camelCase, a word of some length comes next.
			if i+2 >= len(v) || isLower(v[i+1]) != isLower(v[i+2]) || isDigit(v[i+1]) {
				odd++
			}
		case common[fold(a)-'a']&(1<<(fold(b)-'a')) == 0:
			odd++
		}
	}
	return odd, pairs
}

// isRandom reports whether v holds a stretch that a machine drew at random.
// Words around that stretch, such as "example", do not hide it.
func isRandom(v string) bool {
	if isUUID(v) {
		return !isFiller(v)
	}
	const stretch = 32
	for start := 0; ; start += stretch / 2 {
		end := min(len(v), start+stretch)
		part := v[max(0, end-stretch):end]
		odd, pairs := oddPairs(part)
		hex := len(part) >= 16 && isHex(part) && !isDigits(part)
		isUnpronounceable := odd >= 4 && odd*100 >= pairs*30
		if (hex || isUnpronounceable) && !isFiller(part) {
			return true
		}
		if end == len(v) {
			return false
		}
	}
}

var generatedChars = charsetOf("+/_-=.~%:")

// isToken reports whether v as a whole is a generated value.
func isToken(v string) bool {
	if n := strings.IndexByte(v, '='); n >= 0 && n < len(v)-2 {
		return false // name=value
	}
	if len(v) < 28 && strings.ContainsAny(v, "/.") && strings.ContainsAny(v, "-_") {
		return false // a model or package name
	}
	return len(v) >= 12 && generatedChars.holds(v) && !isMasked(v) && isRandom(v)
}

// isFiller reports whether v is mostly repeats and runs, like xxxx or abcd1234, or is cut short with dots.
func isFiller(v string) bool {
	predictable := 0
	for i := 1; i < len(v); i++ {
		if followsPattern(v, i) {
			predictable++
		}
	}
	return predictable*2 >= len(v) || isMasked(v) || strings.HasSuffix(v, "EXAMPLE") || strings.HasSuffix(v, "EXAMPLEKEY")
}

func isMasked(v string) bool {
	for _, mask := range [...]string{"***", "...", "…", "••"} {
		if strings.Contains(v, mask) {
			return true
		}
	}
	return len(v) < 8*(strings.Count(v, "xxxx")+strings.Count(v, "XXXX"))+16 && (strings.Contains(v, "xxxx") || strings.Contains(v, "XXXX"))
}

// isMadeOfWords reports whether v is nothing but pronounceable words and their separators.
func isMadeOfWords(v string) bool {
	for i := range len(v) {
		if !isLetter(v[i]) && strings.IndexByte("_-. /:", v[i]) < 0 {
			return false
		}
	}
	odd, pairs := oddPairs(v)
	return odd < 3 || odd*100 < pairs*22
}

// typing is how a value's characters are spread over the keyboard.
type typing struct {
	distinct, marks     int // different characters, and those of them that no key or path has
	changes, longestRun int // between capitals, small letters, digits and the rest
}

func typingOf(v string) typing {
	kindOf := func(c byte) uint32 { return flags(isUpper(c), isLower(c), isDigit(c)) }
	var t typing
	var seen charset
	run := 0
	for i, c := range []byte(v) {
		if !seen[c] {
			seen[c] = true
			t.distinct++
			if !keyChars[c] && c != '/' {
				t.marks++
			}
		}
		if i > 0 && kindOf(c) != kindOf(v[i-1]) {
			t.changes++
			run = 0
		}
		run++
		t.longestRun = max(t.longestRun, run)
	}
	return t
}

// isMashed is looser than isScrambled, for what is given as a password: there, chance runs and brackets prove nothing.
func isMashed(v string) bool {
	if len(v) < 14 || len(v) > 64 || isCall(v) || containsOneOf(v, "${", "{{", "$(", "://", `\n`) {
		return false
	}
	t := typingOf(v)
	return t.marks >= 4 && 5*t.changes >= 2*len(v) && 3*t.distinct >= 2*len(v) && isMixedCase(v)
}

// isScrambled matches characters drawn from the whole keyboard. They seldom repeat, and their kind
// changes at almost every step, which it does not in code or a path.
func isScrambled(v string) bool {
	if len(v) < 10 || len(v) > longestVerbatim {
		return false
	}
	t := typingOf(v)
	usesKeyboard := t.marks >= 2 && (isMixedCase(v) || (len(v) >= 32 && t.marks >= 4))
	keepsChanging := 2*t.changes >= len(v) && t.longestRun <= 5+len(v)/16
	seldomRepeats := t.distinct >= min(len(v)*2/3, 26)
	return usesKeyboard && keepsChanging && seldomRepeats && !hasSyntax(v)
}

// hasSyntax matches what is seldom drawn by chance: a link, a template, a pattern, JSON, a call or a parameter.
func hasSyntax(v string) bool {
	for _, mark := range [...]string{"://", "{{", "a-z", "0-9", `":"`, `","`, `":{`, `":[`, `\"}`} {
		if strings.Contains(v, mark) {
			return true
		}
	}
	return isCall(v) || parameterAt(v) >= 0
}

func isCall(v string) bool {
	name := alnumChars.end(v, 0)
	return name >= 5 && strings.HasPrefix(v[name:], "(") && strings.HasSuffix(v, ")")
}

// isEvenlyRandom excludes a title or a name that only ends in an id.
func isEvenlyRandom(v string) bool { return isRandom(v[:len(v)/2]) && isRandom(v[len(v)/2:]) }

func isUUID(v string) bool {
	if len(v) != 36 {
		return false
	}
	hasDashes := v[8] == '-' && v[13] == '-' && v[18] == '-' && v[23] == '-'
	return hasDashes && isHex(strings.ReplaceAll(v, "-", ""))
}

// followsPattern reports whether a character repeats or counts up (aa, ab), counts down (cba), or goes on with one of two runs (a1b).
func followsPattern(v string, i int) bool {
	if fold(v[i])-fold(v[i-1]) <= 1 {
		return true
	}
	if i < 2 {
		return false
	}
	countsDown := v[i]+1 == v[i-1] && v[i]+2 == v[i-2]
	alternates := fold(v[i])-fold(v[i-2]) == 1 && isDigit(v[i]) != isDigit(v[i-1])
	return countsDown || alternates
}
