// Command train fits the scanner's network to the training sets, the drills and real clean text.
//
//	go run ./internal/secreteval/train          writes secrets/network.bin
//	go run ./internal/secreteval/train -check   cross-validates instead, and lists the cases that it gets wrong
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"slices"

	"openclaw-ws/openclaw/internal/classifier"
	"openclaw-ws/openclaw/internal/secreteval"
	"openclaw-ws/openclaw/secrets"
)

const (
	draws  = 12   // of each case, with other credentials and wording
	drills = 2000 // in each draw
	folds  = 5
)

func main() {
	check := flag.Bool("check", false, "cross-validate")
	flag.Parse()
	corpus, err := corpusExamples()
	if err != nil {
		log.Fatal(err)
	}
	if *check {
		crossValidate(corpus)
	} else if err := os.WriteFile("secrets/network.bin", []byte(train(secreteval.Training.Sets(), corpus)), 0o644); err != nil {
		log.Fatal(err)
	}
}

func train(sets []string, corpus []classifier.Example) classifier.Network {
	var drawn [draws][]secreteval.Case
	for i := range drawn {
		seed := uint64(1000 + i) // those that tests and benchmarks use are lower
		drawn[i] = secreteval.Training.Cases(seed, sets...)
		if i > 0 {
			secreteval.Vary(drawn[i], seed)
		}
		drawn[i] = append(drawn[i], secreteval.Drills(drills, seed)...)
	}
	examples := slices.Clone(corpus)
	for source := range drawn[0] {
		for _, cases := range drawn {
			examples = appendExamples(examples, cases[source], source)
		}
	}
	return classifier.Train(examples, 1)
}

func appendExamples(examples []classifier.Example, c secreteval.Case, source int) []classifier.Example {
	for _, candidate := range secrets.Candidates(c.Path, c.Content) {
		secret, clear := c.Judge(candidate.Start, candidate.End)
		isWronglyCertain := candidate.Certain && !secret
		if !clear || candidate.Features == nil || isWronglyCertain {
			continue
		}
		example := classifier.Example{Features: candidate.Features, Positive: secret, Weight: 1, Source: source}
		if candidate.Certain {
			example.Weight = 0.5 // it is found anyway, but its surroundings still teach
		}
		examples = append(examples, example)
	}
	return examples
}

// crossValidate judges each set by a network that was trained without it.
func crossValidate(corpus []classifier.Example) {
	var summary string
	for fold := range folds {
		var trained, tested []string
		for i, set := range secreteval.Training.Sets() {
			if i%folds == fold {
				tested = append(tested, set)
			} else {
				trained = append(trained, set)
			}
		}
		network := train(trained, corpus)
		for _, set := range tested {
			var tally secreteval.Tally
			for _, c := range secreteval.Training.Cases(1, set) {
				flagged := slices.ContainsFunc(secrets.Candidates(c.Path, c.Content), func(candidate secrets.Candidate) bool {
					return candidate.Certain || network.Score(candidate.Features) > secrets.Threshold
				})
				tally.Add(c, flagged)
				if flagged != c.Secret {
					fmt.Printf("-- %s, flagged: %t --\n%s", c.Name, flagged, c.Content)
				}
			}
			summary += fmt.Sprintf("set %s: %v\n", set, tally)
		}
	}
	fmt.Print(summary)
}
