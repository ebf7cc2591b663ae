// Package classifier is a small neural network that scores a set of hashed features.
// Scoring uses integers only, so that every machine gives the same answer.
package classifier

import (
	"encoding/binary"
	"slices"
)

// A bucket has a check on the hash of each of its features, two bytes apiece, and from the eighth byte on their weights.
const (
	width      = 8 // hidden units
	bucketBits = 14
	rowsEach   = 3
	bucketSize = width + rowsEach*width
)

// Unit is the score that stands for odds of e to one. A score of zero is even odds.
const Unit = 64

// Network is a trained network: a hash table of weights, used where it lies so that loading costs nothing.
type Network string

// Score returns the logarithm of the odds, in Units. Unknown features count for nothing.
func (n Network) Score(features []uint32) int {
	const lanes = 0x00ff00ff00ff00ff
	var hidden [width]int
	// The eight weights are added at once, each raised by 128, in sixteen-bit lanes that hold 256 of them.
	for batch := range slices.Chunk(features, 256) {
		var even, odd uint64
		for _, feature := range batch {
			raised := n.weightsOf(feature) ^ 0x8080808080808080
			even, odd = even+raised&lanes, odd+raised>>8&lanes
		}
		for lane := range width / 2 {
			hidden[2*lane] += int(uint16(even>>(16*lane))) - 128*len(batch)
			hidden[2*lane+1] += int(uint16(odd>>(16*lane))) - 128*len(batch)
		}
	}
	score := 0
	for unit, sum := range hidden {
		score += max(sum, 0) * sign(unit)
	}
	return score
}

func (n Network) weightsOf(feature uint32) (weights uint64) {
	bucket := []byte(n[bucketOf(feature)*bucketSize:][:bucketSize])
	checks, check := binary.LittleEndian.Uint64(bucket), checkOf(feature)
	first := binary.LittleEndian.Uint64(bucket[8:])
	second := binary.LittleEndian.Uint64(bucket[16:])
	third := binary.LittleEndian.Uint64(bucket[24:])
	if uint16(checks>>32) == check {
		weights = third
	}
	if uint16(checks>>16) == check {
		weights = second
	}
	if uint16(checks) == check {
		weights = first
	}
	return weights
}

// sign says whether a hidden unit speaks for a positive or against: half of them do each.
func sign(unit int) int { return 1 - unit%2*2 }

func bucketOf(feature uint32) int { return int(feature >> (32 - bucketBits)) }

func checkOf(feature uint32) uint16 { return uint16(feature) }
