package config

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/internal/fault"
	"openclaw-ws/openclaw/internal/host"
	"openclaw-ws/openclaw/internal/json5"
	"openclaw-ws/openclaw/internal/text"
)

const (
	maxIncludeDepth = 10
	maxIncludes     = 1000
)

// source returns a file's bytes and its text. A missing or blank file reads as an empty object.
func source(path string) (data []byte, content string, err error) {
	data, err = disk.ReadOptional(path)
	content = text.Decode(data)
	if strings.TrimSpace(content) == "" {
		content = "{}\n"
	}
	return data, content, err
}

// read parses a file with its includes. Each value remembers the file that it came from.
func (c *Config) read(path string, depth int, count *int) (*json5.Value, error) {
	_, content, err := source(path)
	if err != nil {
		return nil, err
	}
	c.sources[path] = content
	value, err := json5.Parse(path, content)
	if err == nil && depth == 0 && !value.Is(json5.Object) {
		err = fmt.Errorf("%s does not hold an object", path)
	}
	if err != nil {
		return nil, fault.Errorf("%w", err).Fix("correct the file; it has not been changed")
	}
	if !strings.Contains(content, "$include") {
		return value, nil
	}
	return c.resolve(value, depth, count)
}

// resolve returns a copy of v with each $include merged in below its siblings.
func (c *Config) resolve(v *json5.Value, depth int, count *int) (*json5.Value, error) {
	resolved := *v
	resolved.Children = nil
	var included *json5.Value
	for _, child := range v.Children {
		if v.Kind != json5.Object || child.Key != "$include" {
			child, err := c.resolve(child, depth, count)
			if err != nil {
				return nil, err
			}
			resolved.Children = append(resolved.Children, child)
			continue
		}
		names := child.Children
		if !child.Is(json5.Array) {
			names = []*json5.Value{child}
		}
		for _, name := range names {
			next, err := c.include(name, depth, count)
			if err != nil {
				return nil, err
			}
			included = merge(included, next)
		}
	}
	if included != nil && len(resolved.Children) == 0 {
		whole := *included
		whole.Key = v.Key
		return &whole, nil
	}
	return merge(included, &resolved), nil
}

func (c *Config) include(name *json5.Value, depth int, count *int) (*json5.Value, error) {
	path := name.String()
	if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(name.File), path)
	}
	var problem string
	switch {
	case !c.mayInclude(path):
		problem = "lies outside the configuration folder and OPENCLAW_INCLUDE_ROOTS"
	case !name.Is(json5.String) || !disk.Exists(path):
		problem = "does not exist"
	case depth >= maxIncludeDepth || *count >= maxIncludes:
		problem = fmt.Sprintf("loops, or passes the limit of %d levels or %d files", maxIncludeDepth, maxIncludes)
	default:
		*count++
		return c.read(path, depth+1, count)
	}
	return nil, fault.Errorf("%s: the $include %q %s", name.File, name.String(), problem).Fix("correct or remove that $include")
}

func (c *Config) mayInclude(path string) bool {
	roots := append(filepath.SplitList(c.getenv("OPENCLAW_INCLUDE_ROOTS")), filepath.Dir(c.Path))
	return slices.ContainsFunc(roots, func(root string) bool {
		_, inside := host.Within(host.RealPath(c.expand(strings.TrimSpace(root))), host.RealPath(path))
		return inside && strings.TrimSpace(root) != ""
	})
}

// merge lays over on top of under: objects merge, arrays join, and anything else is replaced.
func merge(under, over *json5.Value) *json5.Value {
	if under == nil || under.Kind != over.Kind || over.Kind < json5.Array {
		return over
	}
	merged := *over
	merged.Children = slices.Clone(under.Children)
	for _, child := range over.Children {
		if i := slices.IndexFunc(merged.Children, func(old *json5.Value) bool { return over.Kind == json5.Object && old.Key == child.Key }); i >= 0 {
			merged.Children[i] = merge(merged.Children[i], child)
		} else {
			merged.Children = append(merged.Children, child)
		}
	}
	return &merged
}
