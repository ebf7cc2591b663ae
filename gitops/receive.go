package gitops

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash"
	"hash/crc32"
	"io"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
)

// ErrBadTransfer means that a server sent a pack that does not hold together.
var ErrBadTransfer = errors.New("the data from the remote is damaged")

// ReceivePack stores a pack that a server sends, naming each object by its content.
// go-git's parser holds whole objects in memory; this one streams them.
func (r *Repo) ReceivePack(from io.Reader) error {
	file, err := r.createTempPack()
	if err != nil {
		return err
	}
	defer discardTemp(file)
	size, err := io.Copy(struct{ io.Writer }{file}, from)
	if err != nil {
		return err
	}
	p := &pack{file: file, size: size, store: &r.store, pending: map[Hash]int64{}}
	checksum, err := verifyTrailer(file, size)
	var entries []packed
	if err == nil {
		entries, err = p.nameObjects(r.Progress)
	}
	if err != nil {
		return fmt.Errorf("%w: %w", ErrBadTransfer, err)
	}
	if len(entries) > 0 {
		_, err = r.installPack(file, checksum, entries)
	}
	return err
}

// verifyTrailer checks the checksum that ends a pack or its index.
func verifyTrailer(file io.ReaderAt, size int64) (Hash, error) {
	var recorded Hash
	if size < int64(packHeaderSize+hashSize) {
		return recorded, errBadPack
	}
	if _, err := file.ReadAt(recorded[:], size-int64(hashSize)); err != nil {
		return recorded, err
	}
	actual, err := checksumOf(file, size-int64(hashSize))
	if err == nil && actual != recorded {
		err = errors.New("its checksum is wrong")
	}
	return recorded, err
}

func (p *pack) nameObjects(progress Progress) ([]packed, error) {
	body := io.NewSectionReader(p.file, 0, p.size-int64(hashSize))
	in := newInflater(body)
	defer in.release()
	position := func() int64 {
		read, _ := body.Seek(0, io.SeekCurrent)
		return read - int64(in.source.Buffered())
	}
	var header [packHeaderSize]byte
	if _, err := io.ReadFull(in.source, header[:]); err != nil || !bytes.HasPrefix(header[:], []byte("PACK")) {
		return nil, errBadPack
	}
	count := int(binary.BigEndian.Uint32(header[8:]))
	var entries []packed
	var deltas []int
	for i := range count {
		entry := packed{offset: position()}
		header, err := readEntryHeader(in.source, entry.offset)
		if err != nil {
			return nil, err
		}
		hasher, crc := newHasher(header.kind, header.size), crc32.NewIEEE()
		if err := in.inflate(hasher, header.size); err != nil {
			return nil, err
		}
		if _, err := io.CopyBuffer(crc, io.NewSectionReader(p.file, entry.offset, position()-entry.offset), in.scratch[:]); err != nil {
			return nil, err
		}
		entry.crc = crc.Sum32()
		if header.kind.IsDelta() {
			deltas = append(deltas, i)
		} else {
			entry.hash = sum(hasher)
			p.pending[entry.hash] = entry.offset
		}
		entries = append(entries, entry)
		progress("Checking", i+1, count)
	}
	return entries, p.nameDeltas(entries, deltas)
}

// nameDeltas goes round again for the deltas whose base was itself still unnamed.
func (p *pack) nameDeltas(entries []packed, deltas []int) error {
	for len(deltas) > 0 {
		var waiting []int
		for _, i := range deltas {
			var hasher hash.Hash
			err := p.stream(entries[i].offset, func(kind plumbing.ObjectType, size int64) (io.Writer, error) {
				hasher = newHasher(kind, size)
				return hasher, nil
			}, 0)
			if errors.Is(err, errMissingBase) {
				waiting = append(waiting, i)
				continue
			} else if err != nil {
				return err
			}
			entries[i].hash = sum(hasher)
			p.pending[entries[i].hash] = entries[i].offset
		}
		if slices.Equal(waiting, deltas) {
			return errMissingBase
		}
		deltas = waiting
	}
	return nil
}
