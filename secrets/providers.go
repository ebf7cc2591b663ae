package secrets

import (
	"strconv"
	"strings"

	betterleaks "github.com/betterleaks/betterleaks/config"
)

// providerRules returns betterleaks' rules for particular providers. Its generic rules cause
// most of its false alarms and give way to ours; those for identifiers find no secret.
func providerRules() []*rule {
	var rules []*rule
	for _, r := range readRules(betterleaks.DefaultConfig) {
		replaced := strings.HasPrefix(r.id, "generic-") || strings.HasPrefix(r.id, "curl-") ||
			r.id == "private-key" || r.id == "mongodb-connection-string"
		public := strings.HasSuffix(r.id, "-id") || strings.Contains(r.id, "-pub-") || strings.HasSuffix(r.id, "-public-key")
		if replaced || public || r.pattern == "" {
			continue
		}
		// Its rules want a quote or space after a key. In prose, anything may follow.
		if body, ok := strings.CutSuffix(r.pattern, `(?:\\?['"\x60]|[\s;]|\\[nr]|$)`); ok {
			r.pattern = body + `(?:[^\w+/-]|$)`
		}
		r.accept = func(value string) bool { return !isReference(value) && !isMadeOfWords(value) && !isFiller(value) }
		rules = append(rules, r)
	}
	return rules
}

// readRules reads the few fields that we need from betterleaks' generated TOML. Its own
// loader takes 13 ms, longer than a whole small backup; a test holds the two to the same result.
func readRules(source string) []*rule {
	var rules []*rule
	r, reported := new(rule), true
	finish := func() {
		if r.id != "" && reported {
			rules = append(rules, r)
		}
		r, reported = new(rule), true
	}
	for source != "" {
		line, rest, _ := strings.Cut(source, "\n")
		if line == "[[rules]]" {
			finish()
		}
		key := ""
		value := ""
		ok := false
		if line != "" && isLower(line[0]) {
			key, value, ok = strings.Cut(line, " = ")
		}
		if ok && strings.HasPrefix(value, "'''") {
			value, rest, _ = strings.Cut(source[len(key)+6:], "'''")
		} else if ok && value == "[" {
			value, rest, _ = strings.Cut(rest, "\n]")
		}
		switch source = rest; key {
		case "id":
			r.id = strings.Trim(value, `"`)
		case "regex":
			r.pattern = value
		case "path":
			r.path = value
		case "secretGroup":
			r.group, _ = strconv.Atoi(value)
		case "skipReport":
			reported = value != "true"
		case "filter":
			r.entropy = entropyFloor(value)
		case "keywords":
			for i, word := range strings.Split(value, `"`) {
				if i%2 == 1 {
					r.keywords = append(r.keywords, strings.ToLower(word))
				}
			}
		}
	}
	finish()
	return rules
}

// entropyFloor reads the one part of a rule's filter that we keep; the rest are stopwords.
func entropyFloor(filter string) float64 {
	_, rest, _ := strings.Cut(filter, `entropy(finding["secret"]) <`)
	rest = strings.TrimLeft(rest, "= ")
	floor, _ := strconv.ParseFloat(rest[:len(rest)-len(strings.TrimLeft(rest, "0123456789."))], 64)
	return floor
}
