package secrets

import (
	"math"
	"regexp"
	"regexp/syntax"
	"strings"
	"sync"
)

// rule is a regular expression that is tried only near its keywords, and compiled only when needed.
type rule struct {
	id       string
	pattern  string // the first group that matched is the secret; with none, the whole match
	keywords []string
	path     string // if set, a pattern for the files that it applies to
	group    int
	entropy  float64
	accept   func(value string) bool

	analysing sync.Once
	needs     charset // a match holds a run of these bytes
	needed    int     // of this length
	files     *regexp.Regexp

	compiling sync.Once
	regexp    *regexp.Regexp
}

// A rule sees this much on each side of its keyword, and the rest of a token that is cut there.
const (
	windowBefore = 160
	windowAfter  = 320
	maxToken     = 8 << 10
)

var (
	tokenChars     = charsetOf("+/_-=.%~:")
	escapedNewline = strings.NewReplacer(`\n`, " \n", `\r`, "  ", `\t`, "  ") // same length, so offsets hold
)

func (r *rule) apply(s *search, at int) {
	if at+windowAfter/2 < s.covered[r] || s.covered[r] == len(s.text) {
		return
	}
	start, end := max(0, at-windowBefore), min(len(s.text), at+windowAfter)
	end = tokenChars.end(s.text[:min(len(s.text), end+maxToken)], end)
	window := s.text[start:end]
	r.analysing.Do(r.analyse)
	if found, _ := r.needs.run(window, 0, r.needed); found < 0 {
		return
	}
	if s.covered == nil {
		s.covered = map[*rule]int{}
	}
	s.covered[r] = end
	if !r.files.MatchString(s.path) {
		s.covered[r] = len(s.text)
		return
	}
	r.compiling.Do(func() { r.regexp = regexp.MustCompile(r.pattern) })
	if strings.Contains(window, `\`) {
		window = escapedNewline.Replace(window)
	}
	for _, groups := range r.regexp.FindAllStringSubmatchIndex(window, -1) {
		from, to := r.secretIn(groups)
		if name := keyChars.end(window[:to], from); strings.HasPrefix(window[name:to], ": ") { // a YAML field, with its name
			from = name + 2
		}
		cut := groups[0] == 0 && !startsWord(s.text, start) // the window began inside a word
		if value := window[from:to]; !cut && !namesPublicKey(window[groups[0]:from]) && entropy(value) >= r.entropy && r.accept(value) {
			s.add(start+from, start+to, r.id)
		}
	}
}

func (r *rule) secretIn(groups []int) (from, to int) {
	for i := 2 * max(1, r.group); i < len(groups); i += 2 {
		if groups[i+1]-groups[i] > 3 { // shorter groups are prefixes and separators
			return groups[i], groups[i+1]
		}
	}
	return groups[0], groups[1]
}

func (r *rule) analyse() {
	r.files = regexp.MustCompile(r.path)
	if parsed, err := syntax.Parse(r.pattern, syntax.Perl); err == nil {
		r.needs, r.needed = requiredRun(parsed)
	}
}

// requiredRun returns the longest run of one class that every match must hold.
func requiredRun(re *syntax.Regexp) (set charset, length int) {
	switch re.Op {
	case syntax.OpCapture, syntax.OpConcat:
		for _, sub := range re.Sub {
			if subset, n := requiredRun(sub); n > length {
				set, length = subset, n
			}
		}
	case syntax.OpAlternate:
		length = math.MaxInt
		for _, sub := range re.Sub {
			subset, n := requiredRun(sub)
			for c := range set {
				set[c] = set[c] || subset[c]
			}
			length = min(length, n)
		}
	case syntax.OpRepeat:
		if class := re.Sub[0]; class.Op == syntax.OpCharClass {
			for i := 0; i < len(class.Rune); i += 2 {
				for c := class.Rune[i]; c <= min(class.Rune[i+1], 255); c++ {
					set[c] = true
				}
			}
			length = re.Min
		}
	}
	return set, length
}

// entropy is Shannon's, in bits a byte.
func entropy(value string) float64 {
	var counts [256]int
	for i := range len(value) {
		counts[value[i]]++
	}
	bits := 0.0
	for _, count := range counts {
		if count > 0 {
			p := float64(count) / float64(len(value))
			bits -= p * math.Log2(p)
		}
	}
	return bits
}

// namesPublicKey reports whether what a rule matched before the value says that it is no secret.
func namesPublicKey(lead string) bool {
	words := splitWords(lead)
	return len(words) >= 2 && words[len(words)-2] == "public" && words[len(words)-1] == "key"
}
