package secrets

import (
	_ "embed"
	"slices"
	"sync"

	"openclaw-ws/openclaw/internal/classifier"
)

// The rules for values that are known by the words around them.
const (
	passwordRule   = "password"
	labelledRule   = "labelled-secret"
	unlabelledRule = "unlabelled-key"
)

// The trained network. `go run ./internal/secreteval/train` makes it.
//
//go:embed network.bin
var network string

// Threshold is the score above which a candidate is a secret. Cross-validation put 2% of clean cases above it.
const Threshold = classifier.Unit

var descriptions = sync.Pool{New: func() any { return new(description) }}

// eachCandidate describes the candidates in turn.
func (s *search) eachCandidate(visit func(value span, d *description)) {
	d := descriptions.Get().(*description)
	defer descriptions.Put(d)
	for i, value := range s.candidates {
		s.describe(d, i)
		visit(value, d)
	}
}

func (s *search) judge(value span, d *description) {
	if s.isPlainlyAssigned(value, d) || classifier.Network(network).Score(d.features) > Threshold {
		s.add(value.start, value.end, d.rule())
	}
}

// rule names a finding after the nearest label.
func (d *description) rule() string {
	for _, t := range slices.Backward(d.before) {
		if t.role == secretRole || t.role == keyRole {
			return labelledRule
		} else if t.role.namesCredential() {
			return passwordRule
		}
	}
	if d.family == generatedFamily {
		return unlabelledRule
	}
	return passwordRule
}

// Candidate is a value that may be a secret, as the network is trained on it.
type Candidate struct {
	Start, End int
	Features   []uint32 // none, if it is known by its shape alone
	Certain    bool     // a rule finds it, whatever the network says
}

// Candidates returns everything in a text that is, or that the network would be asked whether it is, a secret.
func Candidates(path, text string) (candidates []Candidate) {
	s := survey(document{path: path, text: text})
	for _, m := range s.matches {
		candidates = append(candidates, Candidate{Start: m.start, End: m.end, Certain: true})
	}
	s.eachCandidate(func(value span, d *description) {
		shaped := slices.ContainsFunc(s.matches, func(m match) bool { return m.start < value.end && value.start < m.end })
		candidates = append(candidates, Candidate{value.start, value.end, slices.Clone(d.features), shaped || s.isPlainlyAssigned(value, d)})
	})
	return candidates
}
