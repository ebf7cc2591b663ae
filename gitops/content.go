package gitops

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/go-git/go-git/v5/plumbing"

	"openclaw-ws/openclaw/internal/disk"
)

// ErrChanged means that a file changed between two looks at it.
var ErrChanged = errors.New("it changed while it was being read")

// Content is one version of a live file. Whoever reads it, to scan or to store,
// gets the same bytes or ErrChanged.
type Content struct {
	Version
	Size int64
	Stat disk.Stat

	data   []byte
	buffer *bytes.Buffer
	file   *disk.Reader // instead of data, for a large file
}

// ModeOf returns how git records a live file.
func ModeOf(stat disk.Stat) Mode {
	switch {
	case stat.Mode&fs.ModeSymlink != 0:
		return Symlink
	case stat.Mode&0o100 != 0:
		return Executable
	}
	return Regular
}

// ReadContent reads the regular file or symlink that listed describes. Close it after use.
func ReadContent(path string, listed disk.Stat) (*Content, error) {
	if ModeOf(listed) == Symlink {
		target, err := os.Readlink(path)
		data := []byte(filepath.ToSlash(target))
		return &Content{Version: Version{Symlink, HashBlob(data)}, Size: int64(len(data)), Stat: listed, data: data}, err
	}
	file, stat, err := disk.Open(path)
	if err != nil {
		return nil, err
	}
	content := &Content{Mode: ModeOf(stat), Size: stat.Size, Stat: stat}
	if stat.Size > maxInMemory {
		content.file = file
		if content.Hash, err = content.copyLarge(io.Discard); err != nil {
			content.Close()
			return nil, err
		}
		return content, nil
	}
	defer file.Close()
	content.buffer = buffers.Get().(*bytes.Buffer)
	content.buffer.Reset()
	content.buffer.Grow(int(stat.Size))
	content.data = content.buffer.AvailableBuffer()[:stat.Size]
	if _, err := io.ReadFull(file, content.data); errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, ErrChanged
	} else if err != nil {
		return nil, err
	}
	content.Hash = HashBlob(content.data)
	return content, nil
}

func (c *Content) copyLarge(w io.Writer) (Hash, error) {
	hasher := newHasher(plumbing.BlobObject, c.Size)
	n, err := io.CopyBuffer(io.MultiWriter(hasher, w), io.NewSectionReader(c.file, 0, c.Size), make([]byte, 256<<10))
	if err == nil && n != c.Size {
		err = ErrChanged
	}
	return sum(hasher), err
}

// Copy writes the content to w.
func (c *Content) Copy(w io.Writer) error {
	if c.file == nil {
		_, err := w.Write(c.data)
		return err
	}
	hash, err := c.copyLarge(w)
	if err == nil && hash != c.Hash {
		return ErrChanged
	}
	return err
}

// Reader returns the content for a look that nothing is stored from: a large file may change under it.
func (c *Content) Reader() io.Reader {
	if c.file == nil {
		return bytes.NewReader(c.data)
	}
	return io.NewSectionReader(c.file, 0, c.Size)
}

// Bytes returns a copy of the content, or ErrTooLarge.
func (c *Content) Bytes() ([]byte, error) {
	if c.Size > disk.MaxSettingsSize {
		return nil, ErrTooLarge
	}
	var out bytes.Buffer
	err := c.Copy(&out)
	return out.Bytes(), err
}

// Close releases the content.
func (c *Content) Close() {
	if c.file != nil {
		_ = c.file.Close()
	} else if c.buffer != nil {
		buffers.Put(c.buffer)
	}
	c.data, c.buffer = nil, nil
}
