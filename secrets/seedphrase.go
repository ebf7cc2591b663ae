package secrets

import (
	_ "embed"
	"slices"
	"strings"
)

const shortestPhrase = 12

// The English word list of BIP-39 (Palatinus, Rusnak, Voisine and Bowe; MIT licence). The libraries that
// carry it index it at start-up, which every command would pay for.
//
//go:embed bip39.txt
var seedWordList string

var seedWords = wordSet(seedWordList)

// labelledSeedPhrase looks after a word such as "mnemonic", where the phrase may be numbered or quoted.
func (s *search) labelledSeedPhrase(at int) {
	if at+200 >= s.seeds {
		s.seeds = min(len(s.text), at+400)
		s.seedPhraseIn(at, s.seeds, 1)
	}
}

// bareSeedPhrases looks at lines that end in nothing but lower-case words.
func (s *search) bareSeedPhrases() {
	at := 0
	for line := range strings.Lines(s.text) {
		end := len(line)
		for end > 0 && end > len(line)-4 && !isLower(line[end-1]) {
			end--
		}
		start := end
		for start > 0 && (isLower(line[start-1]) || line[start-1] == ' ') {
			start--
		}
		if end-start >= 4*shortestPhrase {
			s.seedPhraseIn(at+start, at+end, 3) // real ones come in threes, and shopping lists need not
		}
		at += len(line)
	}
}

// seedPhraseIn finds twelve or more BIP-39 words in a row. Prose never has so many: the list lacks
// "the", "a", "to", "is" and every inflected form.
func (s *search) seedPhraseIn(at, until, multiple int) {
	var words []string
	start, end := 0, 0
	finish := func() {
		// Test vectors repeat one word, and the list itself is sorted.
		if len(words) >= shortestPhrase && len(words)%multiple == 0 && !slices.IsSorted(words) && len(slices.Compact(words)) > 8 {
			s.add(start, end, "seed-phrase")
		}
		words = words[:0]
	}
	for at < len(s.text) && (at < until || len(words) > 0) {
		from := at
		for at < len(s.text) && isLetter(s.text[at]) {
			at++
		}
		if at == from {
			if at++; at-end > 12 {
				finish()
			}
			continue
		}
		word := s.text[from:at]
		if len(word) < 3 || len(word) > 8 || !seedWords()[word] {
			finish()
			continue
		}
		if len(words) == 0 {
			start = from
		}
		words, end = append(words, word), at
	}
	finish()
}
