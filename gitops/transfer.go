package gitops

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/sha1"
	"errors"
	"hash/crc32"
	"io"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"

	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/internal/fault"
)

// outgoing is an object to send, with the version that it replaces.
type outgoing struct {
	hash, replaces Hash
}

// objectsOf lists what the commits bring, found from their differences and not by walking history.
func (r *Repo) objectsOf(commits []*Commit) ([]outgoing, error) {
	var objects []outgoing
	seen := map[Hash]bool{}
	for _, commit := range commits {
		if r.isShallow(commit.Hash) {
			return nil, fault.Errorf("%s is a shallow clone, and lacks history that the other side needs", r.Dir).
				Fix("run `git fetch --unshallow` there")
		}
		additions, err := r.Additions(commit)
		if err != nil {
			return nil, err
		}
		objects = append(slices.Grow(objects, len(additions)+1), outgoing{hash: commit.Hash})
		for _, added := range additions {
			if hash := added.New.Hash; !added.Moved && added.New.Mode != Submodule && !seen[hash] {
				seen[hash] = true
				next := outgoing{hash: hash}
				if added.Old.Mode == added.New.Mode {
					next.replaces = added.Old.Hash
				}
				objects = append(objects, next)
			}
		}
	}
	return objects, nil
}

// Send copies commits, and the extra tag objects, into another repository on this machine,
// and then moves the refs there.
func (r *Repo) Send(ctx context.Context, to *Repo, commits []*Commit, tags []Hash, updates []Update) error {
	objects, err := r.objectsOf(commits)
	if err != nil {
		return err
	}
	for _, tag := range tags {
		objects = append(objects, outgoing{hash: tag})
	}
	batch := to.NewBatch()
	defer batch.Discard()
	if err := batch.copyObjects(ctx, r, objects); err != nil {
		return err
	}
	for _, update := range updates {
		if update.New.IsZero() { // nothing is dropped before its successor is safe
			if err := batch.Save(); err != nil {
				return err
			}
		}
		if err := to.updateRef(update, batch.Save); err != nil {
			return err
		}
	}
	return batch.Save()
}

// WirePack is a pack for a server, spooled to disk so that its size does not become memory.
type WirePack struct {
	*io.SectionReader
	Close func()
}

// PackFor packs commits for a server. With thin, a lone commit's changes go as deltas
// against what the server has.
func (r *Repo) PackFor(ctx context.Context, commits []*Commit, thin bool) (*WirePack, error) {
	objects, err := r.objectsOf(commits)
	if err != nil {
		return nil, err
	}
	if len(objects) == 0 {
		checksum := sha1.Sum(packHeader(0))
		empty := append(packHeader(0), checksum[:]...)
		return &WirePack{io.NewSectionReader(bytes.NewReader(empty), 0, int64(len(empty))), func() {}}, nil
	}
	batch := r.NewBatch()
	for _, o := range objects {
		if thin && len(commits) == 1 && !o.replaces.IsZero() && err == nil {
			err = batch.addThin(o)
		}
	}
	if err == nil {
		err = batch.copyObjects(ctx, r, objects)
	}
	if err == nil {
		_, err = batch.seal()
	}
	if err != nil {
		batch.Discard()
		return nil, err
	}
	return &WirePack{io.NewSectionReader(batch.file, 0, batch.offset+int64(hashSize)), batch.Discard}, nil
}

func (b *Batch) addThin(o outgoing) error {
	kind, data, err := b.repo.readSmall(o.hash, maxInMemory)
	_, base, baseErr := b.repo.readSmall(o.replaces, maxInMemory)
	if err := cmp.Or(err, baseErr); errors.Is(err, ErrTooLarge) {
		return nil
	} else if err != nil {
		return err
	}
	return b.addAgainst(o.hash, kind, data, o.replaces, base)
}

// addAgainst stores data as a delta against base, if that is much smaller.
func (b *Batch) addAgainst(h Hash, kind plumbing.ObjectType, data []byte, baseHash Hash, base []byte) error {
	if len(base) > 0 && len(data) > 0 {
		if delta := packfile.DiffDelta(base, data); len(delta) < len(data)*2/3 {
			return b.add(h, entryHeader{kind: plumbing.REFDeltaObject, baseHash: baseHash}, delta)
		}
	}
	return b.add(h, entryHeader{kind: kind}, data)
}

// copyObjects adds objects from a repository, reusing their compressed bytes where it can.
func (b *Batch) copyObjects(ctx context.Context, from *Repo, objects []outgoing) error {
	type source struct {
		hash   Hash
		pack   *pack
		offset int64
	}
	sources := make([]source, 0, len(objects))
	for _, o := range objects {
		at, _ := from.store.locate(o.hash) // a missing one is reported when it is read
		sources = append(sources, source{o.hash, at.pack, at.offset})
	}
	// In file order, a delta's base comes before it.
	slices.SortStableFunc(sources, func(a, b source) int { return cmp.Compare(a.offset, b.offset) })
	reader := bufio.NewReaderSize(nil, 64<<10)
	for i, s := range sources {
		from.Progress("Copying", i, len(sources))
		if b.has(s.hash) {
			continue
		}
		copied, err := false, ctx.Err()
		if err == nil && s.pack != nil {
			if copied, err = b.copyPacked(s.pack, s.offset, reader); err != nil && !isSystemError(err) {
				err = from.damaged("object %s: %w", s.hash, err)
			}
		}
		if err == nil && !copied {
			err = b.recompress(from, s.hash)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// copyPacked copies an entry as it is, unless it is a delta whose base is not in the batch.
func (b *Batch) copyPacked(p *pack, offset int64, reader *bufio.Reader) (bool, error) {
	entry, end := p.entryAt(offset)
	crc := crc32.NewIEEE()
	reader.Reset(io.TeeReader(io.NewSectionReader(p.file, offset, end-offset), crc))
	header, err := readEntryHeader(reader, offset)
	if err != nil {
		return false, err
	}
	if header.kind == plumbing.OFSDeltaObject {
		base, _ := p.entryAt(header.baseOffset)
		header.kind, header.baseHash = plumbing.REFDeltaObject, base.hash
	}
	if header.kind.IsDelta() && !b.has(header.baseHash) {
		return false, nil
	}
	return true, b.put(entry.hash, header, func(w io.Writer) error {
		if err := disk.From(reader)(w); err != nil || crc.Sum32() == entry.crc {
			return err
		}
		return errBadPack
	})
}

func (b *Batch) recompress(from *Repo, h Hash) error {
	var object spool
	defer object.close()
	if err := from.stream(h, object.sink); err != nil {
		return err
	}
	return b.put(h, entryHeader{kind: object.kind, size: object.size}, func(w io.Writer) error {
		return deflate(w, disk.From(io.NewSectionReader(object.readerAt(), 0, object.size)))
	})
}
