package classifier

import (
	"cmp"
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"
)

// Example is a set of features, and the right answer for it.
type Example struct {
	Features []uint32
	Positive bool
	Weight   float32
	Source   int // examples drawn from one text share it, and must be adjacent
}

// These were chosen by cross-validation, in which the results change little around them.
const (
	leastSources = 3 // a feature from fewer texts says more about them than about the rest
	epochs       = 8
	learningRate = 0.025
	leak         = 0.1 // a unit that is off still learns a little, or it would stay off
	dropout      = 0.5 // hiding some features keeps the network from leaning on a few
)

// weights are one feature's, with the sum of their squared gradients, by which AdaGrad slows down.
type weights struct {
	feature uint32
	values  [width]float32
	moved   float32
}

// Train fits a network to the examples. A first pass decides which features get a place in it.
func Train(examples []Example, seed uint64) Network {
	random := rand.New(rand.NewPCG(seed, 0))
	features := thatFit(fit(examples, commonFeatures(examples), 1, random))
	return encode(fit(examples, features, epochs, random))
}

func commonFeatures(examples []Example) (common []uint32) {
	type tally struct{ sources, last int }
	seen := map[uint32]tally{}
	for _, example := range examples {
		for _, feature := range example.Features {
			if t := seen[feature]; t.sources == 0 || t.last != example.Source {
				seen[feature] = (tally{t.sources + 1, example.Source})
				if t.sources+1 == leastSources {
					common = append(common, feature)
				}
			}
		}
	}
	return common
}

// thatFit returns, for each bucket, the features with the largest weights.
func thatFit(rows []weights) (features []uint32) {
	magnitude := func(w weights) (sum float32) {
		for _, value := range w.values {
			sum += value * value
		}
		return sum
	}
	slices.SortStableFunc(rows, func(a, b weights) int { return cmp.Compare(magnitude(b), magnitude(a)) })
	var used [1 << bucketBits]int
	for _, row := range rows {
		if bucket := bucketOf(row.feature); used[bucket] < rowsEach {
			used[bucket]++
			features = append(features, row.feature)
		}
	}
	return features
}

func fit(examples []Example, features []uint32, epochs int, random *rand.Rand) []weights {
	rows, index := make([]weights, len(features)), make(map[uint32]int32, len(features))
	for i, feature := range features {
		index[feature], rows[i] = int32(i), weights{feature: feature, moved: 0.1}
		for unit := range width {
			rows[i].values[unit] = float32(random.NormFloat64() * 0.005)
		}
	}
	inputs := make([][]int32, len(examples))
	for i, example := range examples {
		for _, feature := range example.Features {
			if row, known := index[feature]; known {
				inputs[i] = append(inputs[i], row)
			}
		}
	}
	var shown []*weights
	for range epochs {
		for _, i := range random.Perm(len(examples)) {
			shown = shown[:0]
			for _, row := range inputs[i] {
				if random.Float32() >= dropout {
					shown = append(shown, &rows[row])
				}
			}
			learn(shown, examples[i])
		}
	}
	return rows
}

// learn takes one step down the gradient of the logistic loss.
func learn(rows []*weights, example Example) {
	var hidden, gradient [width]float32
	for _, row := range rows {
		for unit, value := range &row.values {
			hidden[unit] += value
		}
	}
	var score, squared float32
	for unit, sum := range hidden {
		score += max(sum, 0) * float32(sign(unit)) / (1 - dropout)
	}
	miss := float32(1 / (1 + math.Exp(-float64(score))))
	if example.Positive {
		miss--
	}
	miss *= example.Weight
	if miss*miss < 1e-8 {
		return
	}
	for unit, sum := range hidden {
		gradient[unit] = miss * float32(sign(unit))
		if sum <= 0 {
			gradient[unit] *= leak
		}
		squared += gradient[unit] * gradient[unit]
	}
	for _, row := range rows {
		row.moved += squared
		step := learningRate / float32(math.Sqrt(float64(row.moved)))
		for unit := range gradient {
			row.values[unit] -= step * gradient[unit]
		}
	}
}

func encode(rows []weights) Network {
	data := make([]byte, bucketSize<<bucketBits)
	var used [1 << bucketBits]int
	for _, w := range rows {
		index := bucketOf(w.feature)
		bucket, row := data[index*bucketSize:], used[index]
		used[index]++
		binary.LittleEndian.PutUint16(bucket[2*row:], checkOf(w.feature))
		for unit, value := range w.values {
			bucket[width*(1+row)+unit] = byte(int8(max(-127, min(127, math.Round(float64(value)*Unit)))))
		}
	}
	return Network(data)
}
