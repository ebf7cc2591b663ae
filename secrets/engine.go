package secrets

import (
	"path"
	"strings"
	"sync"
)

// document is a text under scan.
type document struct {
	path, text string
	depth      int  // how many decodings lie above it
	narrowOnly bool // do not look for UTF-16
}

// search is the state of one pass over a document.
type search struct {
	document
	kind       fileKind
	matches    []match
	labels     []label // in order
	candidates []span
	table      table         // the one in which the last candidate stood
	covered    map[*rule]int // how far each rule has looked
	decoded    int           // how far the legacy encodings have been tried
	seeds      int           // how far seed phrases have been looked for
}

func (s *search) add(start, end int, rule string) {
	if !withinBlob(s.text, start, end) {
		s.matches = append(s.matches, match{start, end, rule, s.text[start:end]})
	}
}

// fileKind is what a file's name says of its content. It is a clue, and exempts nothing.
type fileKind uint8

const (
	dataFile fileKind = iota
	noteFile
	codeFile
	tableFile
)

func kindOf(name string) fileKind {
	switch extension := strings.ToLower(path.Ext(name)); {
	case extension == ".md" || extension == ".txt":
		return noteFile
	case extension == ".csv" || extension == ".tsv":
		return tableFile
	case codeExtensions()[extension]:
		return codeFile
	}
	return dataFile
}

var codeExtensions = wordSet(".go .py .js .mjs .cjs .jsx .ts .tsx .mts .java .kt .swift .c .h .cc .cpp .cs .rs .rb .php .lua .dart .scala .vue .s")

func wordSet(words string) func() map[string]bool {
	return sync.OnceValue(func() map[string]bool {
		set := map[string]bool{}
		for word := range strings.FieldsSeq(words) {
			set[word] = true
		}
		return set
	})
}

// find returns the secrets in a document, in order.
func find(doc document) []match {
	original := doc.text
	doc.text = withPlainLineEnds(original)
	s := survey(doc)
	s.eachCandidate(s.judge)
	matches := distinct(s.withoutSyntax())
	if doc.text != original {
		restorePlaces(matches, doc.text, original)
	}
	return matches
}

// survey finds what is known by its shape, and gathers the candidates for the rest.
// One pass looks for every keyword and label at once; the costly checks run only around a hit.
func survey(doc document) *search {
	s := &search{document: doc, kind: kindOf(doc.path)}
	keywords().each(doc.text, s)
	digitless := s.longRuns()
	s.bareSeedPhrases()
	s.wideText()
	s.labelColumns()
	s.gatherCandidates(digitless)
	return s
}

// findOrHold is find, except that a text which crashes it counts as one secret. That file is then held, and the rest are saved.
func findOrHold(doc document) (matches []match) {
	defer func() {
		if recover() != nil {
			matches = []match{{end: len(doc.text), rule: "scanner-failed", value: doc.text}}
		}
	}()
	return find(doc)
}
