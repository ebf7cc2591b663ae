package main

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path"
	"strings"

	"openclaw-ws/openclaw/internal/classifier"
	"openclaw-ws/openclaw/secrets"
)

// Public Go modules with much documentation. None of their text is kept, and none is used in measuring.
//
//go:embed corpus.txt
var modules string

// The most that one module gives, so that no project's habits prevail.
const (
	notesEach  = 4000
	othersEach = 600
)

// corpusExamples takes the candidates in real text for harmless. They weigh more than the sets'
// cases, in which secrets are far more common than in life.
func corpusExamples() (examples []classifier.Example, err error) {
	for i, module := range strings.Fields(modules) {
		download := exec.Command("go", "mod", "download", "-json", module)
		download.Dir = os.TempDir() // outside our own module, to leave go.sum alone
		var downloaded struct{ Dir string }
		out, err := download.Output()
		if err != nil || json.Unmarshal(out, &downloaded) != nil {
			return nil, fmt.Errorf("cannot download %s: %s", module, out)
		}
		notes, others, err := featuresIn(os.DirFS(downloaded.Dir))
		if err != nil {
			return nil, err
		}
		for _, features := range append(sample(notes, notesEach), sample(others, othersEach)...) {
			examples = append(examples, classifier.Example{Features: features, Weight: 3, Source: -1 - i})
		}
	}
	return append(examples, noiseExamples()...), nil
}

// noiseExamples are what turns up by chance in photos and other random-looking data.
func noiseExamples() (examples []classifier.Example) {
	data, random := make([]byte, 1<<20), rand.NewChaCha8([32]byte{0xff})
	for i := range 1000 {
		_, _ = random.Read(data) // never fails
		for _, candidate := range secrets.Candidates("photo.jpg", string(data)) {
			if !candidate.Certain && (i < 50 || candidate.End-candidate.Start >= 10) {
				examples = append(examples, classifier.Example{Features: candidate.Features, Weight: 3, Source: -1000 - i})
			}
		}
	}
	return examples
}

func featuresIn(files fs.FS) (notes, others [][]uint32, err error) {
	count := 0
	err = fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.Contains(name, "test") { // tests hold made-up credentials
			return err
		}
		data, err := fs.ReadFile(files, name)
		if err != nil || len(data) > 1<<20 {
			return err
		}
		text, list := string(data), &others
		count++
		if count%2 == 0 && path.Ext(name) == ".go" { // comments read like a programmer's notes
			name, text = name+".md", commentsOf(text)
		}
		if path.Ext(name) == ".md" {
			list = &notes
		}
		for _, candidate := range secrets.Candidates(name, text) {
			if !candidate.Certain {
				*list = append(*list, candidate.Features)
			}
		}
		return nil
	})
	return notes, others, err
}

func commentsOf(source string) string {
	var comments strings.Builder
	for line := range strings.Lines(source) {
		_, comment, _ := strings.Cut(line, "// ")
		comments.WriteString(comment)
	}
	return comments.String()
}

func sample(all [][]uint32, most int) (some [][]uint32) {
	for i := 0; i < len(all); i += len(all)/most + 1 {
		some = append(some, all[i])
	}
	return some
}
