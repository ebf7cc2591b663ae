// Package archive writes and reads a workspace as a tar.gz.
package archive

import (
	"archive/tar"
	"bytes"
	"errors"
	"io"
	"io/fs"
	"time"

	"github.com/klauspost/pgzip"

	"openclaw-ws/openclaw/internal/disk"
)

// ownerName marks an archive as ours, whose paths are relative to the workspace.
const ownerName = "openclaw-ws"

// IsOurs reports whether content is an archive that NewWriter started.
func IsOurs(content io.Reader) bool {
	var head [64]byte
	n, _ := io.ReadFull(content, head[:]) // a shorter file gives what it has
	return bytes.HasPrefix(head[:n], []byte("\x1f\x8b")) && bytes.Contains(head[:n], []byte(ownerName+"\x00"))
}

// Writer writes an archive, compressing on all cores.
type Writer struct {
	tar  *tar.Writer
	gzip *pgzip.Writer
}

// NewWriter starts an archive.
func NewWriter(w io.Writer) *Writer {
	compressor, _ := pgzip.NewWriterLevel(w, 2) // fails only for a bad level
	_ = compressor.SetConcurrency(512<<10, 8)
	compressor.Comment = ownerName
	return &Writer{tar.NewWriter(compressor), compressor}
}

// Add writes a folder, a symlink to link, or a regular file whose content comes from fill.
func (w *Writer) Add(name string, stat disk.Stat, link string, fill func(io.Writer) error) error {
	header := &tar.Header{Name: name, Mode: int64(stat.Mode.Perm()), ModTime: time.Unix(0, stat.Modified).Truncate(time.Second)}
	switch {
	case stat.Mode.IsDir():
		header.Typeflag, header.Name = tar.TypeDir, name+"/"
	case stat.Mode&fs.ModeSymlink != 0:
		header.Typeflag, header.Linkname = tar.TypeSymlink, link
	default:
		header.Typeflag, header.Size = tar.TypeReg, stat.Size
	}
	if err := w.tar.WriteHeader(header); err != nil || header.Typeflag != tar.TypeReg {
		return err
	}
	return fill(w.tar)
}

// Close finishes the archive.
func (w *Writer) Close() error { return errors.Join(w.tar.Close(), w.gzip.Close()) }
