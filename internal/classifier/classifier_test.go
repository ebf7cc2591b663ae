package classifier

import (
	"math/rand/v2"
	"testing"
)

// The answer is whether exactly one of two features is present, which no weighing of each alone can give.
func eitherButNotBoth(n int, seed uint64) (examples []Example) {
	random := rand.New(rand.NewPCG(seed, 0))
	spread := func(n int) uint32 { return uint32(n) * 0x9e3779b1 }
	for source := range n {
		example := Example{Weight: 1, Source: source, Features: []uint32{spread(1000 + random.IntN(50))}}
		for group := range 2 {
			present := random.IntN(2)
			example.Positive = example.Positive != (present == 1)
			for synonym := range 8 {
				example.Features = append(example.Features, spread(1+group*100+present*10+synonym))
			}
		}
		examples = append(examples, example)
	}
	return examples
}

func TestLearnsWhatFeaturesMeanTogether(t *testing.T) {
	network := Train(eitherButNotBoth(5000, 1), 1)
	for _, example := range eitherButNotBoth(200, 2) {
		if score := network.Score(example.Features); score > Unit != example.Positive {
			t.Fatalf("%v scores %d", example, score)
		}
	}
	if score := network.Score([]uint32{0xdeadbeef}); score != 0 {
		t.Errorf("an unknown feature scores %d", score)
	}
	if Train(eitherButNotBoth(5000, 1), 1) != network {
		t.Error("the same examples gave another network")
	}
}
