package secrets

import (
	"path"
	"strings"
	"sync"
)

// document is a text under scan.
type document struct {
	path, text string
	depth      int  // how many decodings lie above it
	narrowOnly bool // do not look for UTF-16
}

// search is the state of one pass over a document.
type search struct {
	document
	matches []match
	wanting []label       // labels whose value was not found, in order
	covered map[*rule]int // how far each rule has looked
	decoded int           // how far the legacy encodings have been tried
	cuedTo  int           // how far the lines of cues have been read
	seeds   int           // how far seed phrases have been looked for
}

func (s *search) add(start, end int, rule string) {
	if !withinBlob(s.text, start, end) {
		s.matches = append(s.matches, match{start, end, rule, s.text[start:end]})
	}
}

func (s *search) isCode() bool {
	return codeExtensions()[strings.ToLower(path.Ext(s.path))]
}

var codeExtensions = wordSet(".go .py .js .mjs .cjs .jsx .ts .tsx .mts .java .kt .swift .c .h .cc .cpp .cs .rs .rb .php .lua .dart .scala .vue .s")

func wordSet(words string) func() map[string]bool {
	return sync.OnceValue(func() map[string]bool {
		set := map[string]bool{}
		for word := range strings.FieldsSeq(words) {
			set[word] = true
		}
		return set
	})
}

// find returns the secrets in a document, in order. One pass looks for every rule's
// keywords at once; the costly checks run only around a hit.
func find(doc document) []match {
	s := search{document: doc}
	keywords().each(doc.text, &s)
	s.longRuns()
	s.bareSeedPhrases()
	s.barePasswords()
	s.wideText()
	return distinct(s.matches)
}

// findOrHold is find, except that a text which crashes it counts as one secret. That file is then held, and the rest are saved.
func findOrHold(doc document) (matches []match) {
	defer func() {
		if recover() != nil {
			matches = []match{{end: len(doc.text), rule: "scanner-failed", value: doc.text}}
		}
	}()
	return find(doc)
}

// keyword is a lower-case string of three or more bytes, and what to do where it occurs.
type keyword struct {
	text   string
	handle func(s *search, at int)
	next   *keyword // in its bucket
}

const (
	filterBits = 18
	bucketBits = 12
	foldCase   = 0x20202020
)

// keywordIndex finds keywords by a hash of their first four bytes.
type keywordIndex struct {
	filter  [1 << filterBits / 8]byte
	buckets [1 << bucketBits]*keyword // by the first three bytes
}

func hashOf(word uint32) uint32 { return (word | foldCase) * 0x9e3779b1 }

func firstThree(s string) uint32 { return uint32(s[0]) | uint32(s[1])<<8 | uint32(s[2])<<16 }

func (x *keywordIndex) add(text string, handle func(s *search, at int)) {
	prefix := firstThree(text)
	bucket := &x.buckets[hashOf(prefix)>>(32-bucketBits)]
	*bucket = &keyword{text, handle, *bucket}
	first, last := 0, 255 // any byte may follow a keyword of three
	if len(text) > 3 {
		first, last = int(text[3]), int(text[3])
	}
	for fourth := first; fourth <= last; fourth++ {
		slot := hashOf(prefix|uint32(fourth)<<24) >> (32 - filterBits)
		x.filter[slot/8] |= 1 << (slot % 8)
	}
}

func (x *keywordIndex) each(text string, s *search) {
	for at := x.next(text, 0); at+3 < len(text); at = x.next(text, at+1) {
		for k := x.buckets[hashOf(firstThree(text[at:]))>>(32-bucketBits)]; k != nil; k = k.next {
			if hasPrefixFold(text[at:], k.text) {
				k.handle(s, at)
			}
		}
	}
}

// next is the scanner's inner loop: it returns the next place where a keyword may start.
func (x *keywordIndex) next(text string, at int) int {
	filter := &x.filter
	for ; at+4 <= len(text); at++ {
		w := text[at : at+4]
		slot := hashOf(uint32(w[0])|uint32(w[1])<<8|uint32(w[2])<<16|uint32(w[3])<<24) >> (32 - filterBits)
		if filter[slot/8]&(1<<(slot%8)) != 0 {
			break
		}
	}
	return at
}

func hasPrefixFold(s, lower string) bool {
	if len(s) < len(lower) {
		return false
	}
	for i := range len(lower) {
		if c := s[i]; c != lower[i] && (!isUpper(c) || c|0x20 != lower[i]) {
			return false
		}
	}
	return true
}

var keywords func() *keywordIndex

// Assigned here because handlers call find, which makes a plain initialiser circular.
func init() { keywords = sync.OnceValue(indexKeywords) }

func indexKeywords() *keywordIndex {
	index := new(keywordIndex)
	for _, r := range append(providerRules(), ownRules()...) {
		for _, word := range r.keywords {
			index.add(word, r.apply)
		}
	}
	for _, family := range prefixFamilies {
		for prefix := range strings.FieldsSeq(family.prefixes) {
			index.add(strings.ToLower(prefix), func(s *search, at int) { s.prefixed(at, prefix, family.rule) })
		}
	}
	for stem := range strings.FieldsSeq(labelKeywords) {
		index.add(stem, (*search).englishLabel)
	}
	for _, word := range chineseLabels {
		index.add(word.text, func(s *search, at int) { s.chineseLabel(at, word.text, word.kind) })
		addEncodedLabel(index, word.text)
	}
	for _, word := range []string{"seed", "mnemonic", "phrase", "wallet", "words", "助记词", "助記詞", "钱包"} {
		index.add(word, (*search).labelledSeedPhrase)
	}
	for _, short := range []string{"ak", "sk", "pw"} { // too short to be keywords alone
		index.add(" "+short+" ", func(s *search, at int) { s.englishLabel(at + 1) })
		for _, next := range []string{"是", "为", "：", "＝"} {
			index.add(short+next, (*search).englishLabel)
		}
	}
	for _, cue := range cues {
		index.add(cue, (*search).cued)
	}
	index.add("://", (*search).urlPassword)
	index.add("private key", (*search).privateKeyBlock)
	return index
}

// charset is a set of bytes.
type charset [256]bool

func charsetOf(extra string) (set charset) {
	for c := range set {
		set[c] = isAlnum(byte(c)) || strings.IndexByte(extra, byte(c)) >= 0
	}
	return set
}

var (
	wordChars   = charsetOf("_-")
	base64Chars = charsetOf("+/_-")
)

// end returns where the run of set's bytes that covers at ends.
func (set *charset) end(text string, at int) int {
	for at < len(text) && set[text[at]] {
		at++
	}
	return at
}

// run returns the first run of at least n bytes of set at or after from, or -1.
// It tests from the far end of each candidate, so most bytes are never read.
func (set *charset) run(text string, from, n int) (start, end int) {
	for from+n <= len(text) {
		i := from + n - 1
		for i >= from && set[text[i]] {
			i--
		}
		if i < from {
			return from, set.end(text, from+n)
		}
		from = i + 1
	}
	return -1, -1
}

func fold(c byte) byte     { return c | 0x20 }
func isUpper(c byte) bool  { return c-'A' < 26 }
func isLower(c byte) bool  { return c-'a' < 26 }
func isDigit(c byte) bool  { return c-'0' < 10 }
func isLetter(c byte) bool { return isLower(c | 0x20) }
func isAlnum(c byte) bool  { return isLetter(c) || isDigit(c) }

// startsWord reports whether nothing alphanumeric precedes at, an escaped newline or %3D aside.
func startsWord(text string, at int) bool {
	return at == 0 || !isAlnum(text[at-1]) || afterEscape(text, at) || at >= 3 && text[at-3] == '%'
}

// afterEscape reports whether a written \n, \r or \t ends at at.
func afterEscape(text string, at int) bool {
	return at >= 2 && text[at-2] == '\\' && (text[at-1] == 'n' || text[at-1] == 'r' || text[at-1] == 't')
}

// maxLine bounds how far a line is followed from a hit, which keeps very long lines linear.
const maxLine = 1024

func lineStart(text string, at int) int {
	from := max(0, at-maxLine)
	return from + strings.LastIndexByte(text[from:at], '\n') + 1
}

func lineEnd(text string, at int) int {
	until := min(len(text), at+maxLine)
	if n := strings.IndexByte(text[at:until], '\n'); n >= 0 {
		return at + n
	}
	return until
}
