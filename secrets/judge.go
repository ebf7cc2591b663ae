package secrets

import (
	_ "embed"
	"slices"
	"strings"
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

// isPlainlyAssigned matches a generated value or a made-up password that is assigned to an unmistakable label.
// The network has no say in these, so no word elsewhere can talk it out of one.
func (s *search) isPlainlyAssigned(value span, d *description) bool {
	label, v := assignedLabel(d.before), s.text[value.start:value.end]
	if label == plainRole || isFiller(v) || s.kind == codeFile && !isQuote(s.text[value.start-1]) {
		return false
	}
	if d.family == generatedFamily && len(v) >= 16 && isToken(v) && isRandom(v[len(v)/2:]) {
		return true
	}
	if label == passwordRole && (len(v) >= 14 && isScrambled(v) || len(v) >= 6 && isDigits(v)) {
		return true
	}
	whole := value.end == len(s.text) || !strings.ContainsRune(":/([", rune(s.text[value.end]))
	return label == passwordRole && whole && strength(v) >= 2 && isAlnum(v[0]) && !strings.Contains(v, ":")
}

// assignedLabel returns the role of the label in which terms end, with a colon, an equals sign or "is", if it can mean only a credential.
func assignedLabel(terms []term) role {
	at := len(terms) - 2
	joint, label, qualifier := termAt(terms, at+1), termAt(terms, at), termAt(terms, at-1).role
	assigns := joint.role == assignmentRole && joint.hash != '|' || joint.hash == hashWord("is") || joint.hash == hashWord("是") || joint.hash == hashWord("为")
	if !assigns || qualifier == identifierRole || qualifier == plainQualifierRole {
		return plainRole
	}
	for termAt(terms, at).joined {
		at--
	}
	first := termAt(terms, at)
	if termAt(terms, at-1).hash == '/' || first.role == numberRole || first.hash == hashWord("public") { // a path, 1Password, publicKeyToken
		return plainRole
	}
	switch {
	case label.hash == hashWord("pass") && joint.hash != '=', label.hash == hashWord("passwords"):
	case label.hash == hashWord("token"):
		if qualifier == secretQualifierRole || qualifier == keyRole || qualifier == newlineRole {
			return secretRole
		}
	case label.role == passwordRole, label.role == secretRole:
		return label.role
	case label.hash == hashWord("key") && qualifier == secretQualifierRole:
		return secretRole
	}
	return plainRole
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
