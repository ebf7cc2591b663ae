package config

import (
	"context"
	"fmt"
	"path/filepath"

	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/internal/json5"
	"openclaw-ws/openclaw/internal/text"
)

// Edit runs change on freshly read files, while no other process of ours edits them.
func (c *Config) Edit(ctx context.Context, change func() error) error {
	unlock, err := disk.Lock(ctx, filepath.Join(c.host.DataDir(), "config.lock"))
	if err != nil {
		return err
	}
	defer unlock()
	if err := c.Load(); err != nil {
		return err
	}
	return change()
}

// put sets a path in the file that holds it, or else its nearest existing parent.
func (c *Config) put(root **json5.Value, path []string, literal string) error {
	v := *root
	for len(path) > 0 && v.Get(path[0]) != nil {
		v, path = v.Get(path[0]), path[1:]
	}
	switch {
	case len(path) == 0 && v.JSON() == literal:
		return nil
	case len(path) == 0:
		return c.rewrite(v.File, func(source string) string { return v.Replace(source, literal) })
	case v.Kind < json5.Array:
		return fmt.Errorf("%s: %s is not an object, so it cannot hold %s; remove it first", v.File, v.Key, path[0])
	}
	return c.rewrite(v.File, func(source string) string { return v.Insert(source, path, literal) })
}

// rewrite edits one file atomically, keeping its mode and encoding, and reads everything again.
func (c *Config) rewrite(path string, edit func(source string) string) error {
	data, content, err := source(path)
	if err != nil {
		return err
	} else if content != c.sources[path] {
		return fmt.Errorf("%s was changed by another program just now; run this again", path)
	}
	content = edit(content)
	if _, err := json5.Parse(path, content); err != nil {
		return fmt.Errorf("the edit would break the file, which is unchanged: %w", err)
	}
	if err := disk.WriteFile(path, text.EncodeLike(data, content), 0o600); err != nil {
		return err
	}
	return c.Load()
}
