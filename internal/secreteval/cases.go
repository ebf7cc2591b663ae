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

	"github.com/cosmos/go-bip39"
	"github.com/rogpeppe/go-internal/txtar"
)

//go:embed testdata/*.txtar
var sets embed.FS

// Case is a file that holds a secret, or looks as if it might.
type Case struct {
	Path, Content string
	Secret        bool
}

// Independent returns one of the sets of the model-written, model-labelled cases.
func Independent(set string, seed uint64) ([]Case, error) {
	data, err := sets.ReadFile("testdata/independent-" + set + ".txtar")
	var cases []Case
	random := rand.New(rand.NewPCG(seed, 0))
	for _, file := range txtar.Parse(data).Files {
		cases = append(cases, Case{file.Name, Expand(string(file.Data), random), strings.HasPrefix(file.Name, "secret/")})
	}
	return cases, err
}

const (
	lower  = "abcdefghijklmnopqrstuvwxyz"
	upper  = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	digits = "0123456789"
)

var alphabets = map[string]string{
	"alnum": lower + upper + digits, "hex": digits + "abcdef", "HEX": digits + "ABCDEF", "digits": digits, "lower": lower,
	"upper": upper + digits, "lowernum": lower + digits, "b64": lower + upper + digits + "+/", "b64url": lower + upper + digits + "-_",
	"b58": "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz",
}

var (
	simple = regexp.MustCompile(`\{\{(?:(alnum|hex|HEX|digits|lower|upper|lowernum|b64|b64url|b58|seed|rev):([^{}]*)|(uuid|jwt|pem|pemescaped))\}\}`)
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
		return base64.StdEncoding.EncodeToString([]byte(parts[1] + parts[2]))
	})
}

func draw(name, argument string, random *rand.Rand) string {
	n, _ := strconv.Atoi(argument)
	switch name {
	case "rev":
		runes := []rune(argument)
		slices.Reverse(runes)
		return string(runes)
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
			out[i] = bip39.WordList[random.IntN(len(bip39.WordList))] + " "
		} else {
			out[i] = string(alphabets[name][random.IntN(len(alphabets[name]))])
		}
	}
	return strings.TrimSpace(strings.Join(out, ""))
}

// Sets names the independent sets.
func Sets() (names []string) {
	entries, _ := sets.ReadDir("testdata") // embedded
	for _, entry := range entries {
		names = append(names, strings.TrimSuffix(strings.TrimPrefix(entry.Name(), "independent-"), ".txtar"))
	}
	return names
}
