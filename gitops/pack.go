package gitops

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"slices"
	"sort"
	"sync"

	"github.com/go-git/go-git/v5/plumbing"
	gitbinary "github.com/go-git/go-git/v5/utils/binary"
)

const (
	hashSize       = len(Hash{})
	packHeaderSize = 12
	indexNamesAt   = 8 + 256*4 // a pack index has a header and a fan-out table before its names
)

var errBadPack = errors.New("its pack is garbled")

// pack is a pack file with its index, opened on first use. The index is searched as it is
// on disk: decoding it would make every backup cost as much as the history is long.
type pack struct {
	stem  string // the path without .pack
	size  int64
	store *store

	opening sync.Once
	err     error
	file    *os.File
	index   []byte
	count   int
	pending map[Hash]int64 // stands in for the index while a received pack is being indexed

	sorting sync.Once
	order   []packed
}

// packed is an index entry.
type packed struct {
	hash   Hash
	crc    uint32
	offset int64
}

func (p *pack) open() error {
	p.opening.Do(func() {
		index, err := os.ReadFile(p.stem + ".idx")
		p.err = err
		if err != nil {
			return
		}
		if len(index) < indexNamesAt+2*hashSize || string(index[:8]) != "\xfftOc\x00\x00\x00\x02" {
			p.err = errBadPack
			return
		}
		count := int(binary.BigEndian.Uint32(index[indexNamesAt-4:]))
		if len(index) < indexNamesAt+count*(hashSize+8)+2*hashSize {
			p.err = errBadPack
			return
		}
		p.file, p.err = os.Open(p.stem + ".pack")
		if p.err == nil {
			p.index, p.count = index, count
		}
	})
	return p.err
}

func (p *pack) close() {
	if p.file != nil {
		_ = p.file.Close()
	}
}

func (p *pack) name(i int) []byte { return p.index[indexNamesAt+i*hashSize:][:hashSize] }

func (p *pack) entry(i int) packed {
	crcs := p.index[indexNamesAt+p.count*hashSize:]
	offsets := crcs[p.count*4:]
	offset := int64(binary.BigEndian.Uint32(offsets[i*4:]))
	if wide := p.count*4 + int(offset&^(1<<31))*8; offset >= 1<<31 && wide+8 <= len(offsets) {
		offset = int64(binary.BigEndian.Uint64(offsets[wide:]) &^ (1 << 63))
	}
	return packed{hash: Hash(p.name(i)), crc: binary.BigEndian.Uint32(crcs[i*4:]), offset: offset}
}

func (p *pack) find(h Hash) (int64, bool) {
	if p.pending != nil {
		offset, ok := p.pending[h]
		return offset, ok
	}
	i, found := sort.Find(p.count, func(i int) int { return bytes.Compare(h[:], p.name(i)) })
	if !found {
		return 0, false
	}
	return p.entry(i).offset, true
}

// entries lists the pack in file order.
func (p *pack) entries() []packed {
	p.sorting.Do(func() {
		p.order = make([]packed, p.count)
		for i := range p.order {
			p.order[i] = p.entry(i)
		}
		slices.SortFunc(p.order, func(a, b packed) int { return cmp.Compare(a.offset, b.offset) })
	})
	return p.order
}

// entryAt returns the entry that starts at offset, and where it ends.
func (p *pack) entryAt(offset int64) (entry packed, end int64) {
	entries := p.entries()
	i, ok := sort.Find(len(entries), func(i int) int { return cmp.Compare(offset, entries[i].offset) })
	switch {
	case !ok:
		return packed{}, 0
	case i+1 < len(entries):
		return entries[i], entries[i+1].offset
	}
	return entries[i], p.size - int64(hashSize)
}

// entryHeader precedes each object's compressed bytes.
type entryHeader struct {
	kind       plumbing.ObjectType
	size       int64
	baseOffset int64 // for an offset delta
	baseHash   Hash  // for a reference delta
}

func readEntryHeader(r *bufio.Reader, offset int64) (header entryHeader, err error) {
	first, err := r.ReadByte()
	if err != nil {
		return header, err
	}
	header.kind, header.size = plumbing.ObjectType(first>>4&7), int64(first&15)
	if first&0x80 != 0 {
		high, err := binary.ReadUvarint(r)
		if err != nil || high >= 1<<48 {
			return header, errBadPack
		}
		header.size |= int64(high) << 4
	}
	switch header.kind {
	case plumbing.OFSDeltaObject:
		distance, err := gitbinary.ReadVariableWidthInt(r)
		header.baseOffset = offset - distance
		if err != nil || distance <= 0 || header.baseOffset < packHeaderSize {
			return header, errBadPack
		}
	case plumbing.REFDeltaObject:
		_, err = io.ReadFull(r, header.baseHash[:])
	case plumbing.InvalidObject, 5:
		err = errBadPack
	}
	return header, err
}

// append encodes the header of an entry that starts at offset.
func (h entryHeader) append(out []byte, offset int64) []byte {
	first := byte(h.kind)<<4 | byte(h.size&15)
	if h.size < 16 {
		out = append(out, first)
	} else {
		out = binary.AppendUvarint(append(out, first|0x80), uint64(h.size>>4))
	}
	switch h.kind {
	case plumbing.OFSDeltaObject:
		buffer := bytes.NewBuffer(out)
		_ = gitbinary.WriteVariableWidthInt(buffer, offset-h.baseOffset) // a Buffer never fails
		return buffer.Bytes()
	case plumbing.REFDeltaObject:
		return append(out, h.baseHash[:]...)
	}
	return out
}

// stream sends the object at offset to a sink. depth counts the deltas above it.
func (p *pack) stream(offset int64, to sink, depth int) error {
	if object, ok := p.store.cache.get(p, offset); ok {
		return object.send(to)
	}
	in := newInflater(io.NewSectionReader(p.file, offset, p.size-offset))
	defer func() {
		if in != nil {
			in.release()
		}
	}()
	header, err := readEntryHeader(in.source, offset)
	if err != nil {
		return err
	}
	if !header.kind.IsDelta() {
		out, err := to(header.kind, header.size)
		if err != nil {
			return err
		}
		return in.inflate(out, header.size)
	}
	var delta spool
	defer delta.close()
	out, err := delta.sink(header.kind, header.size)
	if err == nil {
		err = in.inflate(out, header.size)
	}
	if err != nil {
		return err
	}
	in.release() // or a long chain would hold one for each link
	in = nil
	return p.undelta(header, &delta, to, depth)
}
