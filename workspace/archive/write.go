// Package archive writes and reads a workspace as a tar.gz.
package archive

import (
	"archive/tar"
	"errors"
	"io"
	"io/fs"
	"time"

	"github.com/klauspost/pgzip"

	"openclaw-ws/openclaw/internal/disk"
)

// ownerName marks an archive as ours, whose paths are relative to the workspace.
const ownerName = "openclaw-ws"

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
