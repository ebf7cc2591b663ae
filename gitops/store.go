package gitops

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/sha1"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/go-git/go-git/v5/plumbing"

	"openclaw-ws/openclaw/internal/disk"
)

// maxInMemory is the size above which an object or file is streamed.
const maxInMemory = 4 << 20

// maxWholeObject bounds the objects that are read whole, against garbled sizes.
const maxWholeObject = 256 << 20

// ErrMissing is the damage of an object that is nowhere in the store.
var ErrMissing = errors.New("it is missing")

// store finds objects in packs and loose files.
type store struct {
	dir string

	mu        sync.Mutex
	listed    bool
	dirs      []string // dir and its alternates
	packs     []*pack  // smallest first: recent objects are in the small ones
	truncated string   // a pack or index that is too short to be one
	cache     objectCache
}

// sink is told an object's type and size, and returns where its bytes go.
type sink func(kind plumbing.ObjectType, size int64) (io.Writer, error)

func newHasher(kind plumbing.ObjectType, size int64) hash.Hash {
	// Not go-git's collision-detecting SHA-1, which is several times slower than the CPU's.
	hasher := sha1.New()
	header := append(append(make([]byte, 0, 32), kind.String()...), ' ')
	hasher.Write(append(strconv.AppendInt(header, size, 10), 0))
	return hasher
}

func sum(hasher hash.Hash) (h Hash) {
	hasher.Sum(h[:0])
	return h
}

func hashObject(kind plumbing.ObjectType, data []byte) Hash {
	hasher := newHasher(kind, int64(len(data)))
	hasher.Write(data)
	return sum(hasher)
}

// HashBlob returns the name that a file with this content has in git.
func HashBlob(data []byte) Hash { return hashObject(plumbing.BlobObject, data) }

// list returns the packs. With refresh it first looks for new ones, as after a git gc.
func (s *store) list(refresh bool) []*pack {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.listed && !refresh {
		return s.packs
	}
	if !s.listed {
		s.listed, s.dirs = true, []string{s.dir}
		alternates, _ := os.ReadFile(filepath.Join(s.dir, "info", "alternates"))
		for line := range strings.Lines(string(alternates)) {
			line = strings.TrimSpace(line)
			if !filepath.IsAbs(line) {
				line = filepath.Join(s.dir, line)
			}
			s.dirs = append(s.dirs, line)
		}
	}
	packs := slices.Clone(s.packs)
	for _, dir := range s.dirs {
		entries, _ := disk.List(filepath.Join(dir, "pack"))
		for _, entry := range entries {
			name, ok := strings.CutSuffix(entry.Name, ".pack")
			if entry.Err == nil && entry.Stat.Size < smallestSize(entry.Name) {
				s.truncated = entry.Name
			}
			if !ok || name[0] == '.' {
				continue
			}
			stem := filepath.Join(dir, "pack", name)
			indexed := slices.ContainsFunc(entries, func(e disk.Entry) bool { return strings.TrimSuffix(e.Name, ".idx") == name })
			if indexed && !slices.ContainsFunc(packs, func(p *pack) bool { return p.stem == stem }) {
				packs = append(packs, &pack{stem: stem, size: entry.Stat.Size, store: s})
			}
		}
	}
	slices.SortFunc(packs, func(a, b *pack) int { return cmp.Compare(a.size, b.size) })
	s.packs = packs
	return packs
}

// smallestSize is what even an empty pack, or its index, takes.
func smallestSize(name string) int64 {
	switch filepath.Ext(name) {
	case ".pack":
		return int64(packHeaderSize + hashSize)
	case ".idx":
		return indexNamesAt
	}
	return 0
}

func (s *store) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, p := range s.packs {
		p.close()
	}
	s.packs, s.listed = nil, false
}

// location is a place in a pack, or else a loose file.
type location struct {
	pack   *pack
	offset int64
	loose  string
}

func (s *store) locate(h Hash) (location, error) {
	var denied error
	for attempt := range 3 {
		for _, p := range s.list(attempt > 0) {
			if err := p.open(); errors.Is(err, fs.ErrPermission) {
				denied = err
			} else if offset, ok := p.find(h); ok {
				return location{pack: p, offset: offset}, nil
			}
		}
		name := h.String()
		for _, dir := range s.dirs {
			path := filepath.Join(dir, name[:2], name[2:])
			if stat, err := disk.Lstat(path); err == nil && stat.Size > 0 {
				return location{loose: path}, nil
			}
		}
	}
	return location{}, cmp.Or(denied, ErrMissing)
}

// Has reports whether the repository holds the object.
func (r *Repo) Has(h Hash) bool {
	_, err := r.store.locate(h)
	return err == nil
}

// stream sends an object to a sink, and fails unless the bytes match its name.
func (r *Repo) stream(h Hash, to sink) error {
	var hasher hash.Hash
	var out trackedWriter
	checked := func(kind plumbing.ObjectType, size int64) (io.Writer, error) {
		hasher = newHasher(kind, size)
		out.Writer, out.err = to(kind, size)
		return io.MultiWriter(hasher, &out), out.err
	}
	err := r.store.stream(h, checked)
	if disk.Absent(err) && hasher == nil { // git gc packed the loose file just now
		r.store.list(true)
		err = r.store.stream(h, checked)
	}
	switch {
	case out.err != nil:
		return out.err
	case isSystemError(err):
		return err
	case err != nil:
		return r.damaged("object %s: %w", h, err)
	case sum(hasher) != h:
		return r.damaged("object %s does not match its name", h)
	}
	return nil
}

// isSystemError tells trouble with the machine from trouble with the stored bytes.
func isSystemError(err error) bool {
	_, ok := errors.AsType[*fs.PathError](err)
	return ok
}

// trackedWriter remembers a write error, which must not be taken for damage.
type trackedWriter struct {
	io.Writer
	err error
}

func (w *trackedWriter) Write(p []byte) (n int, err error) {
	n, w.err = w.Writer.Write(p)
	return n, w.err
}

func (s *store) stream(h Hash, to sink) error {
	at, err := s.locate(h)
	if err != nil {
		return err
	}
	if at.pack != nil {
		return at.pack.stream(at.offset, to, 0)
	}
	file, err := os.Open(at.loose)
	if err != nil {
		return err
	}
	defer file.Close()
	in := newInflater(file)
	defer in.release()
	if err := in.start(); err != nil {
		return err
	}
	body := bufio.NewReaderSize(in.zlib, 64)
	header, err := body.ReadSlice(0)
	if err != nil {
		return err
	}
	name, digits, _ := strings.Cut(string(header[:len(header)-1]), " ")
	kind, kindErr := plumbing.ParseObjectType(name)
	size, sizeErr := strconv.ParseUint(digits, 10, 63)
	if err := errors.Join(kindErr, sizeErr); err != nil {
		return err
	}
	out, err := to(kind, int64(size))
	if err != nil {
		return err
	}
	return in.copyExactly(out, body, int64(size))
}

// collector is a sink that keeps the object in memory.
type collector struct {
	kind   plumbing.ObjectType
	buffer bytes.Buffer
}

func (c *collector) sink(kind plumbing.ObjectType, size int64) (io.Writer, error) {
	if size > maxWholeObject {
		return nil, fmt.Errorf("a %s of %d bytes is too large to read whole", kind, size)
	}
	c.kind = kind
	c.buffer.Grow(int(size))
	return &c.buffer, nil
}

func (r *Repo) read(h Hash) (plumbing.ObjectType, []byte, error) {
	var c collector
	err := r.stream(h, c.sink)
	return c.kind, c.buffer.Bytes(), err
}

func (r *Repo) readAs(want plumbing.ObjectType, h Hash) ([]byte, error) {
	kind, data, err := r.read(h)
	if err == nil && kind != want {
		err = r.damaged("object %s is a %s, not a %s", h, kind, want)
	}
	return data, err
}

// CopyBlob writes a file's stored content to w.
func (r *Repo) CopyBlob(w io.Writer, h Hash) error {
	return r.stream(h, func(plumbing.ObjectType, int64) (io.Writer, error) { return w, nil })
}

// SizeOf returns the length of an object's content, without reading that.
func (r *Repo) SizeOf(h Hash) (size int64, _ error) {
	err := r.stream(h, func(_ plumbing.ObjectType, length int64) (io.Writer, error) {
		size = length
		return nil, ErrTooLarge
	})
	if errors.Is(err, ErrTooLarge) {
		return size, nil
	}
	return size, err
}

// SmallBlob returns a file's stored content if it has at most limit bytes, and else ErrTooLarge.
func (r *Repo) SmallBlob(h Hash, limit int64) ([]byte, error) {
	_, data, err := r.readSmall(h, limit)
	return data, err
}

// ErrTooLarge means that a file is too large to be handled as text.
var ErrTooLarge = errors.New("too large to compare")

// readSmall returns an object of at most limit bytes.
func (r *Repo) readSmall(h Hash, limit int64) (plumbing.ObjectType, []byte, error) {
	var c collector
	err := r.stream(h, func(kind plumbing.ObjectType, size int64) (io.Writer, error) {
		if size > limit {
			return nil, ErrTooLarge
		}
		return c.sink(kind, size)
	})
	return c.kind, c.buffer.Bytes(), err
}

// Blob returns a small file's stored content, or ErrTooLarge. The zero hash is empty.
func (r *Repo) Blob(h Hash) ([]byte, error) {
	if h.IsZero() {
		return nil, nil
	}
	return r.SmallBlob(h, disk.MaxSettingsSize)
}
