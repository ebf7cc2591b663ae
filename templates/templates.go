// Package templates holds the files that the program writes.
package templates

import (
	"embed"
	"strings"
	"text/template"
)

//go:embed workspace service plugin gitignore pre-commit
var files embed.FS

// Languages lists the languages of the workspace files.
var Languages = []string{"en", "zh"}

// Read returns an embedded file, or "" if there is none of that name.
func Read(name string) string {
	data, _ := files.ReadFile(name)
	return string(data)
}

// Render fills in an embedded template.
func Render[T any](name string, funcs template.FuncMap, data T) (string, error) {
	parsed, err := template.New(name).Funcs(funcs).Parse(Read(name))
	if err != nil {
		return "", err
	}
	var out strings.Builder
	err = parsed.Execute(&out, data)
	return out.String(), err
}
