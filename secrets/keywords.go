package secrets

import (
	"math/bits"
	"strings"
	"sync"
)

// keyword is a lower-case string of three or more bytes, and what to do where it occurs.
type keyword struct {
	text       string
	handle     func(s *search, at int)
	next       *keyword // in its bucket
	head, mask uint64   // its first eight bytes, folded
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

func foldedHead(s string) uint64 {
	if len(s) < 8 {
		s += "        "
	}
	return load64(s, 0) | foldCase<<32 | foldCase
}

func firstThree(s string) uint32 { return uint32(s[0]) | uint32(s[1])<<8 | uint32(s[2])<<16 }

func (x *keywordIndex) add(text string, handle func(s *search, at int)) {
	prefix := firstThree(text)
	bucket := &x.buckets[hashOf(prefix)>>(32-bucketBits)]
	mask := ^uint64(0) >> (8 * max(0, 8-len(text)))
	*bucket = &keyword{text, handle, *bucket, foldedHead(text) & mask, mask}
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
		head := foldedHead(text[at:])
		for k := x.buckets[hashOf(firstThree(text[at:]))>>(32-bucketBits)]; k != nil; k = k.next {
			if head&k.mask == k.head && hasPrefixFold(text[at:], k.text) {
				k.handle(s, at)
			}
		}
	}
}

// next is the scanner's inner loop: it returns the next place where a keyword may start.
func (x *keywordIndex) next(text string, at int) int {
	has := func(word uint32) byte {
		slot := hashOf(word) >> (32 - filterBits)
		return x.filter[slot/8] >> (slot % 8)
	}
	for ; at+8 <= len(text); at += 4 { // four places to a branch
		w := load64(text, at)
		if hits := has(uint32(w))&1 | has(uint32(w>>8))&1<<1 | has(uint32(w>>16))&1<<2 | has(uint32(w>>24))&1<<3; hits != 0 {
			return at + bits.TrailingZeros8(hits)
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
			index.add(word, r.apply)
		}
	}
	for _, family := range prefixFamilies {
		for prefix := range strings.FieldsSeq(family.prefixes) {
			index.add(strings.ToLower(prefix), func(s *search, at int) { s.prefixed(at, prefix, family.rule) })
		}
	}
	indexLabels(index)
	for _, word := range []string{"seed", "mnemonic", "phrase", "wallet", "words", "助记词", "助記詞", "钱包"} {
		index.add(word, (*search).labelledSeedPhrase)
	}
	index.add("://", (*search).urlPassword)
	index.add("private key", (*search).privateKeyBlock)
	return index
}
