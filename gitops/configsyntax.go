package gitops

import (
	"fmt"
	"slices"
	"strings"

	"openclaw-ws/openclaw/internal/text"
)

// parseConfig reads git's configuration syntax and keeps each setting's position.
// go-git's codec drops comments and damages other keys when it writes a file back.
func parseConfig(source string) (Config, error) {
	var config Config
	var section, subsection string
	i := len(source) - len(strings.TrimPrefix(source, "\xef\xbb\xbf"))
	for i < len(source) {
		start, ok := i, true
		switch c := source[i]; {
		case strings.IndexByte(" \t\r\n", c) >= 0:
			i++
		case c == '#' || c == ';':
			i = lineEnd(source, i)
		case c == '[':
			section, subsection, i, ok = parseHeader(source, i+1)
		default:
			setting := Setting{Section: section, Subsection: subsection, start: i}
			setting.Name, setting.Value, i, ok = parseSetting(source, i)
			setting.end = i
			config = append(config, setting)
		}
		if !ok {
			return nil, fmt.Errorf("line %d is not valid git configuration; correct or remove it", 1+strings.Count(source[:start], "\n"))
		}
	}
	return config, nil
}

func lineEnd(source string, i int) int {
	if n := strings.IndexByte(source[i:], '\n'); n >= 0 {
		return i + n
	}
	return len(source)
}

func parseHeader(source string, i int) (section, subsection string, next int, ok bool) {
	n := strings.IndexAny(source[i:], "]\"\n")
	if n < 0 || source[i+n] == '\n' {
		return "", "", 0, false
	}
	section = strings.ToLower(strings.TrimSpace(source[i : i+n]))
	i += n
	if source[i] == ']' {
		section, subsection, _ = strings.Cut(section, ".")
		return section, subsection, i + 1, true
	}
	var quoted []byte
	for i++; i < len(source) && source[i] != '"'; i++ {
		if source[i] == '\\' && i+1 < len(source) {
			i++
		}
		quoted = append(quoted, source[i])
	}
	return section, string(quoted), i + 2, strings.HasPrefix(source[i:], `"]`)
}

func parseSetting(source string, i int) (name, value string, next int, ok bool) {
	line := source[i:lineEnd(source, i)]
	n := strings.IndexAny(line, "=#;")
	if n < 0 {
		n = len(line)
	}
	name = strings.ToLower(strings.TrimSpace(line[:n]))
	if name == "" || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-") != "" {
		return "", "", 0, false
	}
	if n == len(line) || line[n] != '=' {
		return name, "true", i + n, true
	}
	var out []byte
	quoted, significant := false, 0
	for i += n + 1; i < len(source) && source[i] != '\n'; i++ {
		c := source[i]
		switch {
		case !quoted && (c == '#' || c == ';'):
			return name, string(out[:significant]), i, true
		case !quoted && (c == ' ' || c == '\t' || c == '\r'):
			if len(out) > 0 {
				out = append(out, c)
			}
			continue
		case c == '"':
			quoted = !quoted
		case c != '\\':
			out = append(out, c)
		case strings.HasPrefix(source[i+1:], "\n"), strings.HasPrefix(source[i+1:], "\r\n"):
			i = lineEnd(source, i)
		case i+1 < len(source) && strings.IndexByte(`ntb"\`, source[i+1]) >= 0:
			i++
			out = append(out, "\n\t\b\"\\"[strings.IndexByte(`ntb"\`, source[i])])
		default:
			return "", "", 0, false
		}
		significant = len(out)
	}
	return name, string(out[:significant]), i, !quoted
}

var configEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\t", `\t`)

// setConfig returns source with key set to value. An empty value removes the key.
func setConfig(source, key, value string) (string, error) {
	config, err := parseConfig(source)
	if err != nil {
		return "", err
	}
	first, last := strings.Index(key, "."), strings.LastIndex(key, ".")
	quoted := configEscaper.Replace(value)
	if quoted != value || strings.ContainsAny(value, " #;\r") {
		quoted = `"` + quoted + `"`
	}
	line := key[last+1:] + " = " + quoted
	if value == "" {
		line = ""
	}
	for _, setting := range slices.Backward(config) {
		if setting.key() == key {
			source, line = source[:setting.start]+line+source[setting.end:], ""
		}
	}
	if line == "" {
		return source, nil
	}
	for _, setting := range slices.Backward(config) {
		if setting.key() == key[:last+1]+setting.Name {
			end := lineEnd(source, setting.end)
			return source[:end] + "\n\t" + line + source[end:], nil
		}
	}
	header := key[:first]
	if last > first {
		header += ` "` + configEscaper.Replace(key[first+1:last]) + `"`
	}
	if strings.HasSuffix(strings.TrimRight(source, "\r\n"), `\`) {
		source += "\n" // or the last value would run on into the header
	}
	return text.Terminated(source) + "[" + header + "]\n\t" + line + "\n", nil
}
