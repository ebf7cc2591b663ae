package secreteval

import (
	_ "embed"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"

	"github.com/rogpeppe/go-internal/txtar"
)

//go:embed testdata/drills.txtar
var grammar []byte

var (
	choice = regexp.MustCompile(`‹[\w-]+›`)
	signs  = strings.NewReplacer("↵", "\n", "∅", "")
)

// Drills returns n cases drawn from a grammar. They teach the ordinary ways of writing a credential or
// something harmless, each of which the sets, being made of hard cases, hold only a few times.
func Drills(n int, seed uint64) (cases []Case) {
	random, rules := rand.New(rand.NewPCG(seed, 3)), map[string][]string{}
	for _, file := range txtar.Parse(grammar).Files {
		rules["‹"+file.Name+"›"] = strings.FieldsFunc(string(file.Data), func(r rune) bool { return r == '\n' || r == '¦' })
	}
	var derive func(name string) string
	derive = func(name string) string { return choice.ReplaceAllStringFunc(pick(random, rules[name]), derive) }
	for i := range n {
		path, text, _ := strings.Cut(derive("‹file›"), " ")
		c := newCase(path, signs.Replace(text)+"\n", random)
		c.Name = fmt.Sprint("drill/", i)
		cases = append(cases, c)
	}
	return cases
}
