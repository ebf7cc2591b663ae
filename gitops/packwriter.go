package gitops

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"crypto/sha1"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/idxfile"

	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/internal/parallel"
)

// tempPackPrefix is one that git also knows as garbage, and prunes.
const tempPackPrefix = "tmp_pack_openclaw_"

// Batch gathers new objects into one pack, which exists for others only once it is saved.
// Even a few objects go into a pack: that is two files to sync, where loose objects are one each.
// Its methods may be called from many goroutines.
type Batch struct {
	repo *Repo

	mu      sync.Mutex
	file    *os.File
	out     *bufio.Writer
	offset  int64
	crc     uint32
	entries []packed
	offsets map[Hash]int64
	saved   string // the stem of the finished pack
}

// NewBatch starts a batch. Nothing touches the disk until an object is added.
func (r *Repo) NewBatch() *Batch { return &Batch{repo: r, offsets: map[Hash]int64{}} }

func (r *Repo) createTempPack() (*os.File, error) {
	path := r.Path("objects/pack/" + tempPackPrefix + rand.Text())
	file, err := disk.Create(path, 0o444)
	if disk.Absent(err) && disk.MakeDirs(filepath.Dir(path), 0o755) == nil {
		return disk.Create(path, 0o444)
	}
	return file, err
}

// entryWriter appends to the pack and keeps the running offset and checksum.
type entryWriter Batch

func (w *entryWriter) Write(p []byte) (int, error) {
	w.offset += int64(len(p))
	w.crc = crc32.Update(w.crc, crc32.IEEETable, p)
	return w.out.Write(p)
}

// put appends an entry whose compressed bytes come from body. If body fails, the entry is taken back.
func (b *Batch) put(h Hash, header entryHeader, body func(io.Writer) error) (err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if _, have := b.offsets[h]; have {
		return nil
	}
	if b.file == nil {
		if b.file, err = b.repo.createTempPack(); err != nil {
			return err
		}
		b.out, b.offset = bufio.NewWriterSize(b.file, 128<<10), packHeaderSize
		_, _ = b.out.Write(make([]byte, packHeaderSize)) // a bufio error is sticky: Flush reports it
	}
	if offset, here := b.offsets[header.baseHash]; here && header.kind == plumbing.REFDeltaObject {
		header.kind, header.baseOffset = plumbing.OFSDeltaObject, offset
	}
	start, w := b.offset, (*entryWriter)(b)
	b.crc = 0
	_, _ = w.Write(header.append(make([]byte, 0, 32), start))
	if err := body(w); err != nil {
		if flushErr := b.out.Flush(); flushErr != nil {
			return flushErr
		}
		b.offset = start
		_, seekErr := b.file.Seek(start, io.SeekStart)
		return errors.Join(err, seekErr, b.file.Truncate(start))
	}
	b.entries = append(b.entries, packed{hash: h, crc: b.crc, offset: start})
	b.offsets[h] = start
	return nil
}

func (b *Batch) has(h Hash) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	_, have := b.offsets[h]
	return have
}

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// add compresses outside the lock, so that all cores can.
func (b *Batch) add(h Hash, header entryHeader, data []byte) error {
	compressed := buffers.Get().(*bytes.Buffer)
	defer buffers.Put(compressed)
	compressed.Reset()
	if err := deflate(compressed, disk.Bytes(data)); err != nil {
		return err
	}
	header.size = int64(len(data))
	return b.put(h, header, disk.From(compressed))
}

func (b *Batch) addObject(kind plumbing.ObjectType, data []byte) (Hash, error) {
	h := hashObject(kind, data)
	return h, b.add(h, entryHeader{kind: kind}, data)
}

// AddBlob stores a file's content.
func (b *Batch) AddBlob(data []byte) (Hash, error) { return b.addObject(plumbing.BlobObject, data) }

// AddContent stores exactly the bytes that content is named for, or fails with ErrChanged.
func (b *Batch) AddContent(content *Content) error {
	header := entryHeader{kind: plumbing.BlobObject, size: content.Size}
	if content.file == nil {
		return b.add(content.Hash, header, content.data)
	}
	return b.put(content.Hash, header, func(w io.Writer) error { return deflate(w, content.Copy) })
}

// seal completes the pack file and returns its checksum.
func (b *Batch) seal() (Hash, error) {
	if err := b.out.Flush(); err != nil {
		return Hash{}, err
	}
	if _, err := b.file.WriteAt(packHeader(len(b.entries)), 0); err != nil {
		return Hash{}, err
	}
	checksum, err := checksumOf(b.file, b.offset)
	if err == nil {
		_, err = b.file.Write(checksum[:])
	}
	return checksum, err
}

func packHeader(count int) []byte {
	return binary.BigEndian.AppendUint32([]byte("PACK\x00\x00\x00\x02"), uint32(count))
}

func checksumOf(file io.ReaderAt, size int64) (Hash, error) {
	hasher := sha1.New()
	_, err := io.CopyBuffer(hasher, io.NewSectionReader(file, 0, size), make([]byte, min(size+1, 128<<10)))
	return sum(hasher), err
}

// Save makes the batch's objects durable and visible. The batch is then empty again.
func (b *Batch) Save() error {
	defer b.Discard()
	if len(b.entries) == 0 {
		return nil
	}
	checksum, err := b.seal()
	if err == nil {
		b.saved, err = b.repo.installPack(b.file, checksum, b.entries)
	}
	return err
}

// Discard drops whatever was not saved.
func (b *Batch) Discard() {
	if b.file != nil {
		discardTemp(b.file)
	}
	b.file, b.entries = nil, nil
	clear(b.offsets)
}

func discardTemp(file *os.File) {
	_ = file.Close()
	_ = os.Remove(file.Name())
}

// installPack syncs a finished pack and its index, and then names them. The index
// comes last, because readers look for it.
func (r *Repo) installPack(file *os.File, checksum Hash, entries []packed) (stem string, err error) {
	index, err := r.createTempPack()
	if err != nil {
		return "", err
	}
	defer discardTemp(index)
	err = parallel.All(
		func() error { return disk.SyncClose(file) },
		func() error { return errors.Join(writePackIndex(index, checksum, entries), disk.SyncClose(index)) },
	)
	if err != nil {
		return "", err
	}
	stem = r.Path("objects/pack/pack-" + checksum.String())
	if err := disk.Rename(file.Name(), stem+".pack"); err != nil {
		return "", err
	}
	if err := disk.Publish(index.Name(), stem+".idx"); err != nil {
		return "", err
	}
	r.store.list(true)
	return stem, nil
}

func writePackIndex(w io.Writer, checksum Hash, entries []packed) error {
	entries = slices.Clone(entries)
	slices.SortFunc(entries, func(a, b packed) int { return bytes.Compare(a.hash[:], b.hash[:]) })
	var builder idxfile.Writer
	for _, entry := range entries {
		builder.Add(entry.hash, uint64(entry.offset), entry.crc)
	}
	if err := builder.OnFooter(checksum); err != nil {
		return err
	}
	index, err := builder.Index()
	if err != nil {
		return err
	}
	out := bufio.NewWriter(w)
	if _, err := idxfile.NewEncoder(out).Encode(index); err != nil {
		return err
	}
	return out.Flush()
}
