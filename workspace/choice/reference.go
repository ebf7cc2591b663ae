package choice

import (
	"bytes"
	"encoding/json"
	"errors"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"openclaw-ws/openclaw/internal/text"
	"openclaw-ws/openclaw/secrets"
)

var (
	errNotText   = errors.New("that finding is not plain text in a live file")
	errProgram   = errors.New("it is a program, which would take ${NAME} for the value itself")
	errQuoted    = errors.New("the value is in single quotes, where a shell does not fill in ${NAME}")
	errStructure = errors.New("it would no longer be valid JSON")
)

// The kinds of file in which ${NAME} means something: to the agent, a shell, or whatever reads settings.
var (
	shellTypes    = []string{".sh", ".bash", ".zsh"}
	referringType = []string{
		"", ".md", ".markdown", ".txt", ".rst", ".org", ".csv", ".tsv", ".env", ".json", ".json5", ".jsonl", ".yaml", ".yml", ".toml", ".ini", ".conf", ".cfg", ".properties",
	}
)

// unmistakable is the length from which a value is itself wherever it stands, with or without a label.
const unmistakable = 12

// withReference returns a file's content with ${variable} where a secret stands, and no other byte changed.
func withReference(name string, data []byte, value, variable string) ([]byte, error) {
	content := text.Decode(data)
	if value == "" || strings.Contains(content, "\x00") || !bytes.Equal(text.EncodeLike(data, content), data) {
		return nil, errNotText
	}
	isShell, err := checkKind(name, content)
	if err != nil {
		return nil, err
	}
	starts := placesOf(name, content, value)
	if len(starts) == 0 {
		return nil, errNotText
	}
	var out strings.Builder
	at := 0
	for _, start := range starts {
		_, line, _ := strings.CutLast("\n"+content[:start], "\n")
		if isShell && strings.Count(line, "'")%2 == 1 {
			return nil, errQuoted
		}
		out.WriteString(content[at:start] + "${" + variable + "}")
		at = start + len(value)
	}
	out.WriteString(content[at:])
	if json.Valid([]byte(content)) && !json.Valid([]byte(out.String())) {
		return nil, errStructure
	}
	return text.EncodeLike(data, out.String()), nil
}

func checkKind(name, content string) (isShell bool, _ error) {
	extension := strings.ToLower(path.Ext(name))
	first, _, _ := strings.Cut(content, "\n")
	switch {
	case strings.HasPrefix(content, "%PDF-"):
		return false, errNotText
	case slices.Contains(shellTypes, extension), strings.HasPrefix(first, "#!") && strings.HasSuffix(strings.Fields(first + " x")[0], "sh"), strings.HasSuffix(strings.TrimSpace(first), "env bash"):
		return true, nil
	case strings.HasPrefix(first, "#!"), !slices.Contains(referringType, extension) && !secrets.IsCredentialFile(name):
		return false, errProgram
	}
	return false, nil
}

// placesOf lists, in order, where the scanner finds a value, and where a long one is repeated as a whole word.
func placesOf(name, content, value string) []int {
	var found []int
	for _, span := range secrets.Spans(name, content) {
		if n := strings.Index(content[span.Start:span.End], value); n >= 0 && span.Value == value {
			found = append(found, span.Start+n)
		}
	}
	var starts []int
	for from := 0; ; {
		n := strings.Index(content[from:], value)
		if n < 0 {
			return starts
		}
		start := from + n
		from = start + len(value)
		if slices.Contains(found, start) || (len(value) >= unmistakable && standsAlone(content[:start], content[from:])) {
			starts = append(starts, start)
		}
	}
}

func standsAlone(before, after string) bool {
	isPart := func(r rune) bool { return r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r)) }
	last, _ := utf8.DecodeLastRuneInString(before)
	next, _ := utf8.DecodeRuneInString(after)
	return !isPart(last) && !isPart(next)
}
