package gitops

import (
	"bufio"
	"errors"
	"io"
	"sync"

	"github.com/klauspost/compress/zlib"
)

// compressionLevel keeps a first backup within 1.25 times git's size.
const compressionLevel = 1

var errWrongSize = errors.New("its size is not the one recorded")

// inflater is a reusable decompressor. It reads through a bufio.Reader, so it never
// consumes a byte past the end of its stream.
type inflater struct {
	source  *bufio.Reader
	zlib    io.ReadCloser
	scratch [32 << 10]byte
}

var inflaters = sync.Pool{New: func() any { return &inflater{source: bufio.NewReaderSize(nil, 4<<10)} }}

func newInflater(r io.Reader) *inflater {
	in := inflaters.Get().(*inflater)
	in.source.Reset(r)
	return in
}

func (in *inflater) release() { inflaters.Put(in) }

// start begins a stream at the source's position.
func (in *inflater) start() error {
	if in.zlib != nil {
		return in.zlib.(zlib.Resetter).Reset(in.source, nil)
	}
	reader, err := zlib.NewReader(in.source)
	if err == nil {
		in.zlib = reader
	}
	return err
}

// inflate writes the next stream, which must hold size bytes, to w.
func (in *inflater) inflate(w io.Writer, size int64) error {
	if err := in.start(); err != nil {
		return err
	}
	return in.copyExactly(w, in.zlib, size)
}

// copyExactly reads r to its end, where zlib verifies its checksum.
func (in *inflater) copyExactly(w io.Writer, r io.Reader, size int64) error {
	n, err := io.CopyBuffer(struct{ io.Writer }{w}, io.LimitReader(r, size+1), in.scratch[:])
	if err == nil && n != size {
		return errWrongSize
	}
	return err
}

var deflaters = sync.Pool{New: func() any {
	writer, _ := zlib.NewWriterLevel(nil, compressionLevel) // fails only for a bad level
	return writer
}}

// deflate compresses what fill writes into w.
func deflate(w io.Writer, fill func(io.Writer) error) error {
	writer := deflaters.Get().(*zlib.Writer)
	defer deflaters.Put(writer)
	writer.Reset(w)
	if err := fill(writer); err != nil {
		return err
	}
	return writer.Close()
}
