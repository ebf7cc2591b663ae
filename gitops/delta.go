package gitops

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"sync"

	"github.com/go-git/go-git/v5/plumbing"
)

const (
	maxDeltaDepth = 5000     // git allows 4,095
	cacheSize     = 12 << 20 // for each of the cache's two generations
)

var (
	errBadDelta    = errors.New("its delta is garbled")
	errMissingBase = errors.New("the base of its delta is missing")
)

// spool holds an object for random access: in memory, or in a temporary file if it is large.
type spool struct {
	collector
	size int64
	file *os.File
}

func (s *spool) sink(kind plumbing.ObjectType, size int64) (_ io.Writer, err error) {
	s.kind, s.size = kind, size
	if size <= maxInMemory {
		return s.collector.sink(kind, size)
	}
	s.file, err = os.CreateTemp("", "openclaw-object-*")
	return s.file, err
}

func (s *spool) readerAt() io.ReaderAt {
	if s.file != nil {
		return s.file
	}
	return bytes.NewReader(s.buffer.Bytes())
}

func (s *spool) send(to sink) error {
	out, err := to(s.kind, s.size)
	if err == nil {
		_, err = out.Write(s.buffer.Bytes())
	}
	return err
}

func (s *spool) close() {
	if s.file != nil {
		_ = s.file.Close()
		_ = os.Remove(s.file.Name())
	}
}

// objectCache keeps recent delta bases in two generations, and drops the older when the newer is full.
type objectCache struct {
	mu           sync.Mutex
	newer, older map[location]*spool
	used         int64
}

func (c *objectCache) get(p *pack, offset int64) (*spool, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	key := location{pack: p, offset: offset}
	object, ok := c.newer[key]
	if !ok {
		object, ok = c.older[key]
	}
	return object, ok
}

func (c *objectCache) put(p *pack, offset int64, object *spool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.used += object.size + 200
	if c.newer == nil || c.used > cacheSize {
		c.older = c.newer
		c.newer = map[location]*spool{}
		c.used = object.size
	}
	c.newer[location{pack: p, offset: offset}] = object
}

// undelta applies delta to its base and sends the result to a sink.
func (p *pack) undelta(header entryHeader, delta *spool, to sink, depth int) error {
	if depth > maxDeltaDepth {
		return errBadDelta
	}
	offset := header.baseOffset
	if header.kind == plumbing.REFDeltaObject {
		var ok bool
		if offset, ok = p.find(header.baseHash); !ok {
			return errMissingBase
		}
	}
	base, cached := p.store.cache.get(p, offset)
	if !cached {
		base = new(spool)
		defer base.close()
		if err := p.stream(offset, base.sink, depth+1); err != nil {
			return err
		}
		if base.file == nil {
			p.store.cache.put(p, offset, base)
		}
	}
	return applyDelta(to, base, io.NewSectionReader(delta.readerAt(), 0, delta.size))
}

// applyDelta streams, where go-git's PatchDelta needs base and result in memory together.
func applyDelta(to sink, base *spool, delta io.Reader) error {
	instructions := bufio.NewReaderSize(delta, 512)
	baseSize, baseErr := binary.ReadUvarint(instructions)
	left, sizeErr := binary.ReadUvarint(instructions)
	if baseErr != nil || sizeErr != nil || baseSize != uint64(base.size) || left >= 1<<48 {
		return errBadDelta
	}
	out, err := to(base.kind, int64(left))
	if err != nil {
		return err
	}
	var literal [127]byte
	for left > 0 {
		op, err := instructions.ReadByte()
		if err != nil || op == 0 {
			return errBadDelta
		}
		offset, size := uint64(0), uint64(op)
		if op&0x80 != 0 {
			if offset, size, err = readCopy(instructions, op); err != nil || offset+size > baseSize {
				return errBadDelta
			}
		} else if _, err := io.ReadFull(instructions, literal[:size]); err != nil {
			return errBadDelta
		}
		switch {
		case size > left:
			return errBadDelta
		case op&0x80 == 0:
			_, err = out.Write(literal[:size])
		case base.file == nil:
			_, err = out.Write(base.buffer.Bytes()[offset : offset+size])
		default:
			_, err = io.Copy(out, io.NewSectionReader(base.file, int64(offset), int64(size)))
		}
		if err != nil {
			return err
		}
		left -= size
	}
	return nil
}

// readCopy reads the operands of a copy: op's low bits say which of their seven bytes are present.
func readCopy(r io.ByteReader, op byte) (offset, size uint64, err error) {
	var operands uint64
	for i := range 7 {
		if op&(1<<i) != 0 {
			b, err := r.ReadByte()
			if err != nil {
				return 0, 0, err
			}
			operands |= uint64(b) << (8 * i)
		}
	}
	offset, size = operands&(1<<32-1), operands>>32
	if size == 0 {
		size = 1 << 16
	}
	return offset, size, nil
}
