package secrets

import (
	"slices"
	"strings"
	"sync"

	"openclaw-ws/openclaw/internal/bip39"
)

const (
	shortestPhrase  = 12
	longestSeedWord = 8
)

var seedWords = wordSet(bip39.English)

// seedFilter rules out most other words, by their hash, faster than seedWords can.
var seedFilter = sync.OnceValue(func() *[1 << 15]bool {
	filter := new([1 << 15]bool)
	for word := range strings.FieldsSeq(bip39.English) {
		filter[hashWord(word)>>17] = true
	}
	return filter
})

// labelledSeedPhrase looks after a word such as "mnemonic", where the phrase may be numbered or quoted.
func (s *search) labelledSeedPhrase(at int) {
	if at+200 >= s.seeds {
		s.seeds = min(len(s.text), at+400)
		s.seedPhraseIn(at, s.seeds, 1)
	}
}

var smallWords = exactly(smallLetters + " ")

// bareSeedPhrases looks in each long run of small letters and spaces. It tries a word
// every so often, in steps too short to miss a phrase, and reads on from one that is in the list.
func (s *search) bareSeedPhrases() {
	const shortest = 4*shortestPhrase - 1
	for from, to := smallWords.run(s.text, 0, shortest); from >= 0; from, to = smallWords.run(s.text, to, shortest) {
		text := s.text[:to]
		for at := from + shortest - 2; at < to; at += shortest - 2 {
			end := at
			for end < min(to, at+longestSeedWord) && text[end] != ' ' {
				end++
			}
			if start := seedWordBefore(text, end); start >= 0 {
				if phrase, words := seedWordsAround(text, span{start, end}); words >= shortestPhrase {
					s.seedPhraseIn(phrase.start, phrase.end, 3) // real ones come in threes, and shopping lists need not
					at = phrase.end
				}
			}
		}
	}
}

// seedWordsAround widens a word to the run of them that may be in the list, and counts them.
func seedWordsAround(text string, run span) (span, int) {
	words := 1
	for ; run.start > 0 && text[run.start-1] == ' '; words++ {
		previous := seedWordBefore(text, run.start-1)
		if previous < 0 {
			break
		}
		run.start = previous
	}
	for ; run.end+1 < len(text) && text[run.end] == ' '; words++ {
		next := alnumChars.end(text, run.end+1)
		if seedWordBefore(text, next) != run.end+1 {
			break
		}
		run.end = next
	}
	return run, words
}

// seedWordBefore returns where the word that ends at end starts, if it may be in the list, or else -1.
func seedWordBefore(text string, end int) int {
	start := end
	for start > max(0, end-longestSeedWord-1) && isLower(text[start-1]) {
		start--
	}
	if end-start < 3 || end-start > longestSeedWord || !seedFilter()[hashWord(text[start:end])>>17] {
		return -1
	}
	return start
}

// seedPhraseIn finds twelve or more BIP-39 words in a row. Prose never has so many: the list lacks
// "the", "a", "to", "is" and every inflected form.
func (s *search) seedPhraseIn(at, until, multiple int) {
	var words []string
	start, end := 0, 0
	finish := func() {
		// Test vectors and prose repeat their words, and the list itself is sorted.
		if len(words) >= shortestPhrase && len(words)%multiple == 0 && !slices.IsSorted(words) && len(slices.Compact(slices.Sorted(slices.Values(words)))) > 8 {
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
			at++
			if at-end > 12 {
				finish()
			}
			continue
		}
		word := s.text[from:at]
		isSeedWord := len(word) >= 3 && len(word) <= longestSeedWord && seedWords()[word]
		isLabel := len(words) == 0 && strings.HasPrefix(s.text[at:], ":") // "phrase" is one of them
		if !isSeedWord || isLabel {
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
