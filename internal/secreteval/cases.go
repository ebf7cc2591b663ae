// Package secreteval makes labelled files for measuring secret scanners. Credentials are
// drawn from a seed at run time, so that the repository holds none.
package secreteval

import (
	"embed"
	"encoding/base64"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/txtar"

	"openclaw-ws/openclaw/internal/bip39"
)

var seedWords = strings.Fields(bip39.English)

//go:embed testdata/*/*.txtar
var sets embed.FS

// Case is a file that holds a secret, or looks as if it might.
type Case struct {
	Name          string // its set and its slug, which the scanner is not shown
	Path, Content string
	Secret        bool
	Spans         []Span // where the secrets stand, if the set marks them
}

// Span is a range of bytes.
type Span struct{ Start, End int }

// Judge says whether a range of the file is one of its secrets. It is unclear for a small
// part of one, and for a long one with a little else.
func (c Case) Judge(start, end int) (secret, clear bool) {
	for _, s := range c.Spans {
		shared := min(end, s.End) - max(start, s.Start)
		switch extra := end - start - shared; {
		case shared <= 0:
		case extra > 2:
			overshootsShortSecret := extra >= 4 && shared < 20
			return false, extra*2 > shared || overshootsShortSecret
		default:
			return true, shared*2 >= s.End-s.Start || shared >= 20
		}
	}
	return false, true
}

// Group is a folder of sets of model-written, model-labelled cases.
type Group string

// The scanner is fitted to one group, and measured on the other.
const (
	Training Group = "training"
	HeldOut  Group = "heldout"
)

// Sets names the group's sets.
func (g Group) Sets() (names []string) {
	entries, _ := sets.ReadDir("testdata/" + string(g)) // embedded
	for _, entry := range entries {
		names = append(names, strings.TrimSuffix(entry.Name(), ".txtar"))
	}
	return names
}

// Cases returns the cases of the named sets, with credentials drawn from seed.
func (g Group) Cases(seed uint64, names ...string) (cases []Case) {
	random := rand.New(rand.NewPCG(seed, 0))
	for _, name := range names {
		data, err := sets.ReadFile("testdata/" + string(g) + "/" + name + ".txtar")
		if err != nil {
			panic(err)
		}
		for _, file := range txtar.Parse(data).Files {
			label, rest, _ := strings.Cut(file.Name, "/")
			slug, path, _ := strings.Cut(rest, "/")
			c := newCase(path, string(file.Data), random)
			c.Name, c.Secret = name+"/"+slug, label == "secret"
			cases = append(cases, c)
		}
	}
	return cases
}

// newCase expands a template in which each secret stands between ⟦ and ⟧.
func newCase(path, template string, random *rand.Rand) Case {
	c := Case{Path: path}
	for rest := Expand(template, random); rest != ""; {
		before, marked, found := strings.Cut(rest, "⟦")
		var value string
		value, rest, _ = strings.Cut(marked, "⟧")
		c.Content += before + value
		if found {
			c.Secret, c.Spans = true, append(c.Spans, Span{len(c.Content) - len(value), len(c.Content)})
		}
	}
	return c
}

const (
	lower  = "abcdefghijklmnopqrstuvwxyz"
	upper  = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	digits = "0123456789"
)

var alphabets = map[string]string{
	"alnum": lower + upper + digits, "hex": digits + "abcdef", "HEX": digits + "ABCDEF", "digits": digits, "lower": lower,
	"upper": upper + digits, "lowernum": lower + digits, "b64": lower + upper + digits + "+/", "b64url": lower + upper + digits + "-_",
	"keyboard": lower + upper + digits + "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~",
	"b58":      "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz",
}

var (
	simple = regexp.MustCompile(`\{\{(?:(alnum|hex|HEX|digits|lower|upper|lowernum|b64|b64url|b58|keyboard|seed|Seed|rev):([^{}]*)|(uuid|jwt|pem|pemescaped))\}\}`)
	unmark = strings.NewReplacer("⟦", "", "⟧", "")
	nested = regexp.MustCompile(`(?s)\{\{base64:(.*?)\}\}(\}*)`)
)

// Expand fills in templates such as {{hex:32}}, {{uuid}}, {{rev:TEXT}} and {{base64:TEXT}}.
// {{}} stands for nothing: it breaks up what would trip a scan of this repository.
func Expand(template string, random *rand.Rand) string {
	expanded := simple.ReplaceAllStringFunc(strings.ReplaceAll(template, "{{}}", ""), func(match string) string {
		parts := simple.FindStringSubmatch(match)
		return draw(parts[1]+parts[3], parts[2], random)
	})
	return nested.ReplaceAllStringFunc(expanded, func(match string) string {
		parts := nested.FindStringSubmatch(match)
		plain := unmark.Replace(parts[1] + parts[2])
		encoded := base64.StdEncoding.EncodeToString([]byte(plain))
		if plain != parts[1]+parts[2] {
			return "⟦" + encoded + "⟧"
		}
		return encoded
	})
}

func draw(name, argument string, random *rand.Rand) string {
	n, _ := strconv.Atoi(argument)
	switch name {
	case "rev":
		runes := []rune(argument)
		slices.Reverse(runes)
		return string(runes)
	case "Seed":
		words := draw("seed", argument, random)
		return strings.ToUpper(words[:1]) + words[1:]
	case "uuid":
		return Expand("{{hex:8}}-{{hex:4}}-4{{hex:3}}-a{{hex:3}}-{{hex:12}}", random)
	case "jwt":
		encode := func(s string) string { return base64.RawURLEncoding.EncodeToString([]byte(Expand(s, random))) }
		return encode(`{"alg":"HS256","typ":"JWT"}`) + "." + encode(`{"sub":"{{digits:9}}","iat":17{{digits:8}} }`) + Expand(".{{b64url:43}}", random)
	case "pem":
		const frame = "PRIVATE KEY-----"
		return Expand("-----BEGIN "+frame+"\n"+strings.Repeat("{{b64:64}}\n", 6)+"-----END "+frame, random)
	case "pemescaped":
		return strings.ReplaceAll(draw("pem", "", random), "\n", `\n`)
	}
	out := make([]string, n)
	for i := range out {
		if name == "seed" {
			out[i] = seedWords[random.IntN(len(seedWords))] + " "
		} else {
			out[i] = string(alphabets[name][random.IntN(len(alphabets[name]))])
		}
	}
	return strings.TrimSpace(strings.Join(out, ""))
}
