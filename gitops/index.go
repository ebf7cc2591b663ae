package gitops

import (
	"crypto/sha1"
	"encoding/binary"
	"errors"
	"strings"
	"time"
	"unsafe"

	gitbinary "github.com/go-git/go-git/v5/utils/binary"

	"openclaw-ws/openclaw/internal/disk"
)

// The index is coded here because go-git takes longer to decode 10,000 entries than a whole backup may.

const (
	indexEntrySize   = 62 // before the path
	flagExtended     = 0x4000
	flagStage        = 0x3000
	flagNameLength   = 0x0fff
	flagSkipWorktree = 0x4000 // among the extended flags
	flagIntentToAdd  = 0x2000 // among the extended flags
)

var (
	errBadIndex = errors.New("the index is unreadable")
	errUnmerged = errors.New("the index holds unresolved conflicts")
)

func decodeIndex(data []byte) (Files, error) {
	be := binary.BigEndian
	if len(data) < 12+hashSize || string(data[:4]) != "DIRC" {
		return nil, errBadIndex
	}
	body, recorded := data[:len(data)-hashSize], Hash(data[len(data)-hashSize:])
	version, count := be.Uint32(body[4:]), int(be.Uint32(body[8:]))
	isKnown := version >= 2 && version <= 4
	isIntact := recorded.IsZero() || sha1.Sum(body) == recorded // git may leave the checksum out
	if !isKnown || !isIntact || count > len(body)/indexEntrySize {
		return nil, errBadIndex
	}
	// Paths are views of data, which nobody writes to again.
	paths := unsafe.String(unsafe.SliceData(body), len(body))
	files := make(Files, 0, count)
	at, previous := 12, ""
	for range count {
		if len(body) < at+indexEntrySize+2 {
			return nil, errBadIndex
		}
		entry, start := body[at:], at
		word := func(i int) uint32 { return be.Uint32(entry[4*i:]) }
		file := File{
			Version: Version{Mode(word(6)), Hash(entry[40:])},
			Stat: disk.Stat{
				Changed: int64(word(0))*1e9 + int64(word(1)), Modified: int64(word(2))*1e9 + int64(word(3)),
				Dev: word(4), Ino: word(5), UID: word(7), GID: word(8), Size: int64(word(9)),
			},
		}
		flags, extended := be.Uint16(entry[60:]), uint16(0)
		at += indexEntrySize
		if flags&flagExtended != 0 {
			extended, at = be.Uint16(entry[62:]), at+2
		}
		if flags&flagStage != 0 {
			return nil, errUnmerged
		}
		var ok bool
		if file.Path, at, ok = decodePath(paths, at, version, previous); !ok || file.Path <= previous {
			return nil, errBadIndex
		}
		previous = file.Path
		if version < 4 {
			at = start + (at-start+7)&^7
		}
		file.Unwritten = extended&flagSkipWorktree != 0
		if extended&flagIntentToAdd == 0 {
			files = append(files, file)
		}
	}
	return files, nil
}

// decodePath reads a NUL-terminated path. Version 4 first says how much of the previous path to drop.
func decodePath(data string, at int, version uint32, previous string) (path string, next int, ok bool) {
	shared := ""
	if version == 4 {
		reader := strings.NewReader(data[at:])
		drop, err := gitbinary.ReadVariableWidthInt(reader)
		if err != nil || drop < 0 || drop > int64(len(previous)) {
			return "", 0, false
		}
		shared, at = previous[:len(previous)-int(drop)], len(data)-reader.Len()
	}
	rest, _, ok := strings.Cut(data[at:], "\x00")
	return shared + rest, at + len(rest) + 1, ok
}

func encodeIndex(files Files) []byte {
	be := binary.BigEndian
	size := 12 + hashSize
	for i := range files {
		size += indexEntrySize + len(files[i].Path) + 10
	}
	out := be.AppendUint32(append(make([]byte, 0, size), "DIRC\x00\x00\x00\x02"...), uint32(len(files)))
	const second = int64(time.Second)
	for i := range files {
		file, start := &files[i], len(out)
		stat := &file.Stat
		for _, word := range [...]uint32{
			uint32(stat.Changed / second), uint32(stat.Changed % second), uint32(stat.Modified / second), uint32(stat.Modified % second),
			stat.Dev, stat.Ino, uint32(file.Mode), stat.UID, stat.GID, uint32(stat.Size),
		} {
			out = be.AppendUint32(out, word)
		}
		out = append(out, file.Hash[:]...)
		if flags := uint16(min(len(file.Path), flagNameLength)); file.Unwritten {
			out[7] = 3 // the version that has extended flags
			out = be.AppendUint16(be.AppendUint16(out, flags|flagExtended), flagSkipWorktree)
		} else {
			out = be.AppendUint16(out, flags)
		}
		out = append(out, file.Path...)
		out = append(out, make([]byte, 8-(len(out)-start)%8)...)
	}
	checksum := sha1.Sum(out)
	return append(out, checksum[:]...)
}
