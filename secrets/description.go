package secrets

import "math/bits"

// description is what the network is told about a candidate: a list of hashed features.
// After any change to how one is made, the network must be trained again.
type description struct {
	features []uint32
	family   family

	before, after, scratch []term
	joint                  roleSet // what joins the value to the words before it
	head                   uint32  // the joint, with the role of the last of those words
	nearest                uint32  // the role of the nearest telling word, and whether it is in the same sentence
}

// feature names what a hashed pair of numbers stands for.
type feature uint32

const (
	// The value itself.
	valueForm feature = iota
	exactLength
	roughLength
	familyLength
	passwordStrength
	oddness
	fillerValue
	letterCase
	numberShape
	markInValue
	namedPrefix
	prefixRole
	firstLetters
	firstLetterAndLength
	generatedShape
	patternStart
	patternEnd
	wordEnding
	innerCount
	innerRole
	innerWord

	// Where it stands.
	kindOfFile
	leftEdge
	rightEdge
	bothEdges
	rivalBefore
	rivalAfter
	placeInLink
	labelInComment

	// The words of a zone.
	wordInZone
	pairInZone
	roleInZone

	// What comes just before it.
	lastRoles
	lastWords
	headWord
	headRoles
	headPair
	headUnderHeading
	headUnderBoth
	headAfterNearest
	headInFile

	// The telling words before it.
	tellingDistance
	tellingGap
	tellingWord
	tellingPair
	qualifierWord
	qualifierRole
	sequelWord
	sequelRole

	// Its sentence.
	sentenceOutline
	sentenceTelling
	sentenceSubject
	outerRole
	outerWord
	labelSequel

	// What comes after it.
	nextWord
	nextRole
	nextWords
	nextRoles
	pathToTelling
	gapToTelling
	tellingSequel
	tellingSoon
	tellingOnBothSides
	tellingBelow
)

func mix(hash, value uint32) uint32 {
	hash = (hash ^ value) * 0x9e3779b1
	return hash ^ hash>>15
}

func (d *description) add(f feature, a, b uint32) {
	d.features = append(d.features, mix(mix(mix(0x811c9dc5, uint32(f)), a), b))
}

// addCrossed adds a feature twice: by itself, and for values of this family only.
func (d *description) addCrossed(f feature, a, b uint32) {
	d.add(f, a, b)
	d.features = append(d.features, mix(d.features[len(d.features)-1], uint32(d.family)))
}

// scale grows as the logarithm of n.
func scale(n int) uint32 { return uint32(bits.Len(uint(n))) }

// flags packs truths into a number.
func flags(truths ...bool) (packed uint32) {
	for _, truth := range truths {
		packed <<= 1
		if truth {
			packed |= 1
		}
	}
	return packed
}
