package secrets

import (
	"math"
	"math/bits"
	"strings"
	"sync"
)

// keyword is a lower-case string of three or more bytes, and what to do where it occurs.
type keyword struct {
	text   string
	offset int // of the bytes by which it is indexed
	handle func(s *search, at int)
	next   *keyword // in its bucket
}

const indexBits = 14

// keywordIndex finds keywords by four of their bytes: a hash of three chooses a slot, and the fourth a bit in it.
type keywordIndex struct {
	filter  [1 << indexBits]uint32
	buckets [1 << indexBits / 4]*keyword
}

// slotOf is blind to case, and to all but the first three bytes of word.
func slotOf(word uint32) uint32 { return (word | 0x202020) * 0x3779b100 >> (32 - indexBits) }

func firstThree(s string) uint32 { return uint32(s[0]) | uint32(s[1])<<8 | uint32(s[2])<<16 }

// add indexes a keyword by its start, so that its hits come in order with others'.
func (x *keywordIndex) add(text string, handle func(s *search, at int)) { x.addAt(text, 0, handle) }

// addRarest indexes a keyword by its least common letters: most text that has "conf" does not have "fluen".
func (x *keywordIndex) addRarest(text string, handle func(s *search, at int)) {
	const byFrequency = " etaoinsrlcdupmhgf.-/:"
	best, lowest := 0, math.MaxInt
	for offset := 0; offset+4 <= len(text); offset++ {
		commonness := 0
		for _, c := range []byte(text[offset : offset+4]) {
			if rank := strings.IndexByte(byFrequency, c); rank >= 0 {
				commonness += 2*len(byFrequency) - rank
			}
		}
		if commonness <= lowest {
			best, lowest = offset, commonness
		}
	}
	x.addAt(text, best, handle)
}

func (x *keywordIndex) addAt(text string, offset int, handle func(s *search, at int)) {
	slot := slotOf(firstThree(text[offset:]))
	x.buckets[slot/4] = &keyword{text, offset, handle, x.buckets[slot/4]}
	if len(text) == 3 {
		x.filter[slot] = math.MaxUint32 // any byte may follow
	} else {
		x.filter[slot] |= 1 << (text[offset+3] % 32)
	}
}

func (x *keywordIndex) each(text string, s *search) {
	for at := x.next(text, 0); at+3 < len(text); at = x.next(text, at+1) {
		for k := x.buckets[slotOf(firstThree(text[at:]))/4]; k != nil; k = k.next {
			if at >= k.offset && hasPrefixFold(text[at-k.offset:], k.text) {
				k.handle(s, at-k.offset)
			}
		}
	}
}

// next is the scanner's inner loop: it returns the next place where a keyword may be.
func (x *keywordIndex) next(text string, at int) int {
	has := func(word uint64) uint32 { return x.filter[slotOf(uint32(word))] >> (word >> 24 % 32) & 1 }
	for ; at+8 <= len(text); at += 4 { // four places to a branch
		w := load64(text, at)
		if hits := has(w) | has(w>>8)<<1 | has(w>>16)<<2 | has(w>>24)<<3; hits != 0 {
			return at + bits.TrailingZeros32(hits)
		}
	}
	return at // each of the last few places is tried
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
			index.addRarest(word, r.apply)
		}
	}
	for _, family := range prefixFamilies {
		for prefix := range strings.FieldsSeq(family.prefixes) {
			index.addRarest(strings.ToLower(prefix), func(s *search, at int) { s.prefixed(at, prefix, family.rule) })
		}
	}
	indexLabels(index)
	for _, word := range []string{"seed", "mnemonic", "phrase", "wallet", "words", "助记词", "助記詞", "钱包"} {
		index.add(word, (*search).labelledSeedPhrase)
	}
	index.add("://", (*search).urlPassword)
	index.addRarest("private key", (*search).privateKeyBlock)
	return index
}
