package archive

import (
	"archive/tar"
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"

	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/internal/fault"
	"openclaw-ws/openclaw/workspace"
)

// DefaultMaxSize bounds what an archive may unpack to.
const DefaultMaxSize = 4 << 30

// Extract unpacks an archive into the empty folder dir, and returns the number of files. An archive
// made with `tar -czf FILE ~/.openclaw/workspace` has the workspace some folders down; those are dropped.
func Extract(ctx context.Context, r io.Reader, dir string, maxSize int64) (files int, err error) {
	unzipped, err := gzip.NewReader(r)
	if err != nil {
		return 0, fault.Errorf("this is not a tar.gz archive: %w", err).Fix("give a file made by `openclaw ws archive create` or `tar -czf`")
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return 0, err
	}
	defer root.Close()
	x := extractor{root: root, room: maxSize}
	reader := tar.NewReader(unzipped)
	for entries := 0; ; entries++ {
		header, err := reader.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return 0, fault.Errorf("the archive is damaged: %w", err).Fix("use another copy of it")
		}
		x.room -= header.Size
		if x.room < 0 || entries > workspace.MaxFiles || strings.Count(header.Name, "/") > 2*workspace.MaxDepth {
			return 0, fault.Errorf("the archive passes the limit of %d MiB, %d files or %d levels", maxSize>>20, workspace.MaxFiles, 2*workspace.MaxDepth).
				Fix("if you trust it, raise the size with --max-size")
		}
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		if err := x.add(header, reader); err != nil {
			return 0, err
		}
	}
	// gzip's checksum comes after tar's end.
	if _, err := io.Copy(io.Discard, io.LimitReader(unzipped, 1<<20)); err != nil {
		return 0, fault.Errorf("the archive is damaged: %w", err).Fix("use another copy of it")
	}
	if x.files == len(x.links) {
		return 0, fault.Errorf("the archive holds no files").Fix("use another one; tar needs -h to follow a workspace that is a symlink")
	}
	if top := filepath.Join(dir, x.top); unzipped.Comment != ownerName && disk.Exists(filepath.Join(top, "openclaw.json")) && !disk.Exists(filepath.Join(top, "AGENTS.md")) {
		return 0, fault.Errorf("the archive holds the whole OpenClaw folder, with its credentials, and not a workspace").Fix("unpack it with tar")
	}
	if unzipped.Comment == ownerName || x.top == "." {
		return x.files, nil
	}
	return x.files, hoist(dir, x.top)
}

type extractor struct {
	root  *os.Root
	room  int64
	files int
	top   string // the deepest folder that holds every entry
	made  string // the folder last made
	links []string
}

func (x *extractor) add(header *tar.Header, content io.Reader) error {
	name := path.Clean(header.Name)
	throughLink := slices.ContainsFunc(x.links, func(link string) bool { return strings.HasPrefix(name+"/", link+"/") })
	if !filepath.IsLocal(name) || slices.Contains(strings.Split(header.Name, "/"), "..") || throughLink {
		return fault.Errorf("refusing the archive: its entry %q leads outside the workspace", header.Name).Fix("inspect it with `tar -tvf`")
	}
	dir := path.Dir(name)
	switch header.Typeflag {
	case tar.TypeDir:
		dir = name
	case tar.TypeReg, tar.TypeSymlink, tar.TypeLink, tar.TypeGNUSparse:
	default:
		return nil // pipes, devices and tar's own notes have no content
	}
	if strings.HasPrefix(path.Base(name), "._") {
		buffered := bufio.NewReader(content)
		if magic, _ := buffered.Peek(4); string(magic) == "\x00\x05\x16\x07" { // macOS tar's attribute files
			return nil
		}
		content = buffered
	}
	if x.top == "" {
		x.top = dir
	}
	for x.top != "." && !strings.HasPrefix(dir+"/", x.top+"/") {
		x.top = path.Dir(x.top)
	}
	if dir != x.made {
		if err := x.root.MkdirAll(dir, 0o755); err != nil {
			return err
		}
		x.made = dir
	}
	if header.Typeflag == tar.TypeDir {
		return nil
	}
	x.files++
	switch header.Typeflag {
	case tar.TypeSymlink:
		x.links = append(x.links, name)
		return x.root.Symlink(header.Linkname, name)
	case tar.TypeLink:
		return x.root.Link(header.Linkname, name)
	}
	file, err := x.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, fs.FileMode(header.Mode).Perm()|0o600)
	if err != nil {
		return err
	}
	if err := errors.Join(disk.From(content)(file), file.Close()); err != nil {
		return fmt.Errorf("cannot unpack %s: %w", name, err)
	}
	return x.root.Chtimes(name, header.ModTime, header.ModTime)
}

// hoist makes the folder top, inside dir, take dir's place.
func hoist(dir, top string) error {
	if first, _, _ := strings.Cut(top, "/"); first == workspace.MemoryDir || first == workspace.SkillsDir {
		return nil // part of a workspace, not the way to one
	}
	inner := filepath.Join(dir, disk.TempPrefix+"top")
	if err := os.Rename(filepath.Join(dir, top), inner); err != nil {
		return err
	}
	for parent := path.Dir(top); parent != "."; parent = path.Dir(parent) {
		_ = os.Remove(filepath.Join(dir, parent)) // empty now
	}
	entries, err := os.ReadDir(inner)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if err := os.Rename(filepath.Join(inner, entry.Name()), filepath.Join(dir, entry.Name())); err != nil {
			return err
		}
	}
	return os.Remove(inner)
}
