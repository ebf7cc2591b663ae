package secreteval

import (
	"math/rand/v2"
	"strings"
)

// Vary changes cases in ways that keep their labels true, so that training learns what matters in them:
// a secret gives way to another of its kind, a word to one that means the same, and other text comes around it.
func Vary(cases []Case, seed uint64) {
	random := rand.New(rand.NewPCG(seed, 2))
	var values [valueKinds][]string
	var clean []Case
	for _, c := range cases {
		for _, s := range c.Spans {
			value := c.Content[s.Start:s.End]
			values[kindOf(value)] = append(values[kindOf(value)], value)
		}
		if !c.Secret {
			clean = append(clean, c)
		}
	}
	for i, c := range cases {
		var marked strings.Builder
		at := 0
		for _, s := range c.Spans {
			value := c.Content[s.Start:s.End]
			if k := kindOf(value); k != otherValue && random.IntN(2) == 0 {
				value = pick(random, values[k])
			}
			marked.WriteString(reword(c.Content[at:s.Start], random) + "⟦" + value + "⟧")
			at = s.End
		}
		text := marked.String() + reword(c.Content[at:], random)
		for _, before := range [...]bool{true, false} {
			if other := pick(random, clean); random.IntN(4) == 0 && isNote(c.Path) && isNote(other.Path) {
				if gap := pick(random, []string{"", "\n", "\n"}); before {
					text = other.Content + gap + text
				} else {
					text += gap + other.Content
				}
			}
		}
		if random.IntN(8) == 0 {
			c.Path = "notes/pasted.md"
		}
		cases[i] = newCase(c.Path, text, random)
		cases[i].Name, cases[i].Secret = c.Name, c.Secret
	}
}

func isNote(path string) bool {
	return strings.HasSuffix(path, ".md") || strings.HasSuffix(path, ".txt")
}

func pick[T any](random *rand.Rand, list []T) T { return list[random.IntN(len(list))] }

const (
	otherValue = iota
	madeUpValue
	generatedValue
	valueKinds
)

func kindOf(value string) int {
	switch letters := strings.ContainsAny(value, lower); {
	case !letters || strings.ContainsAny(value, " \n/:'\"") || len(value) > 64 || len(value) < 8:
		return otherValue
	case len(value) < 20:
		return madeUpValue
	case strings.Trim(value, lower+upper+digits) == "":
		return generatedValue
	}
	return otherValue
}

var synonyms = [][]string{
	{"password", "password", "passphrase", "passwd", "pwd", "pw", "passcode"},
	{"token", "secret", "API key", "access token", "apikey"},
	{"密码", "密码", "密碼", "口令"},
	{"密钥", "秘钥", "金鑰", "令牌", "token"},
	{"：", ": ", ":"},
	{"是", "为"},
	{"checksum", "hash", "digest", "fingerprint"},
	{"编号", "单号", "ID"},
}

func reword(text string, random *rand.Rand) string {
	for _, words := range synonyms {
		if random.IntN(4) == 0 {
			text = strings.ReplaceAll(text, words[0], pick(random, words))
		}
	}
	return text
}
