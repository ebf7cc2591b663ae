package gitops

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/gofrs/flock"

	"openclaw-ws/openclaw/internal/disk"
)

const (
	maxPacks = 24 // well under the 50 at which git starts its own gc
	// A version is a delta against the next newer one, and every deltaStride-th against the
	// one a stride newer. That keeps chains under 64 links with one full copy in 1,024.
	deltaStride = 32
)

// Tidy merges small packs and loose objects once there are many, storing old versions as
// deltas. It keeps every object, reachable or not, so nothing that git refers to can be lost,
// and it deletes only after the merged pack is durable.
func (r *Repo) Tidy(ctx context.Context) error {
	if len(r.store.list(false)) <= maxPacks {
		return nil
	}
	lock := flock.New(r.Path("openclaw-upkeep"))
	if mine, err := lock.TryLock(); !mine {
		return err
	}
	defer lock.Close()
	disk.Adopt(lock.Path())
	r.removeAbandoned()
	r.store.close()
	packs := r.packsToMerge()
	if len(packs) < 2 {
		return nil
	}
	members, loose := r.membersOf(packs)
	batch := r.NewBatch()
	defer batch.Discard()
	if err := r.addHistories(ctx, batch, members); err != nil {
		return err
	}
	rest := make([]outgoing, 0, len(members))
	for hash := range members {
		rest = append(rest, outgoing{hash: hash})
	}
	if err := batch.copyObjects(ctx, r, rest); err != nil {
		return err
	}
	if err := batch.Save(); err != nil {
		return err
	}
	r.store.close()
	return r.removeMerged(packs, loose, batch.saved)
}

// packsToMerge picks the small packs, so that each one left is over twice the size of all below it.
// An object is then rewritten only a logarithmic number of times.
func (r *Repo) packsToMerge() []*pack {
	packs := slices.DeleteFunc(slices.Clone(r.store.list(true)), func(p *pack) bool {
		return !strings.HasPrefix(p.stem, r.store.dir) || p.open() != nil ||
			disk.Exists(p.stem+".keep") || disk.Exists(p.stem+".mtimes") // git's kept and cruft packs
	})
	count, below := 0, int64(0)
	for i, p := range packs {
		if p.size <= 2*below {
			count = i + 1
		}
		below += p.size
	}
	return packs[:count]
}

func (r *Repo) membersOf(packs []*pack) (members map[Hash]bool, loose []string) {
	members = map[Hash]bool{}
	for _, p := range packs {
		for i := range p.count {
			members[Hash(p.name(i))] = true
		}
	}
	for _, object := range r.looseObjects() {
		if object.size > 0 {
			members[object.hash], loose = true, append(loose, object.path)
		}
	}
	return members, loose
}

// addHistories adds the members that are versions of one path, newest whole and older as deltas.
func (r *Repo) addHistories(ctx context.Context, batch *Batch, members map[Hash]bool) error {
	refs, err := r.Refs("refs/")
	if err != nil {
		return err
	}
	queue := r.newFrontier()
	for _, tip := range refs {
		if members[tip] {
			_ = queue.push(tip) // not every ref names a commit
		}
	}
	const commitsKey = "\x00"
	histories := map[string][]Hash{}
	for len(queue.commits) > 0 {
		commit := queue.pop()
		if err := ctx.Err(); err != nil {
			return err
		}
		additions, err := r.Additions(commit)
		if err != nil {
			return err
		}
		histories[commitsKey] = append(histories[commitsKey], commit.Hash)
		for _, added := range additions {
			key := added.Path
			if added.New.Mode == Folder {
				key += "/"
			}
			// The replaced version counts too: its own commit may be in no merged pack.
			for _, version := range []Version{added.New, added.Old} {
				known := histories[key]
				isAlike := version.Mode == added.New.Mode && version.Mode != Submodule
				isRepeat := len(known) > 0 && known[len(known)-1] == version.Hash
				if isAlike && members[version.Hash] && !isRepeat {
					histories[key] = append(known, version.Hash)
				}
			}
		}
		merged := slices.DeleteFunc(slices.Clone(commit.Parents), func(parent Hash) bool { return !members[parent] })
		if err := queue.push(merged...); err != nil {
			return err
		}
	}
	keys := slices.Sorted(maps.Keys(histories))
	for i, key := range keys {
		r.Progress("Tidying", i, len(keys))
		if err := ctx.Err(); err != nil {
			return err
		}
		if versions := histories[key]; len(versions) > 1 {
			if err := r.addVersions(batch, versions); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *Repo) addVersions(batch *Batch, newestFirst []Hash) error {
	type version struct {
		hash Hash
		kind plumbing.ObjectType
		data []byte
	}
	var previous, anchor version
	added := 0
	for _, hash := range newestFirst {
		if batch.has(hash) {
			continue
		}
		kind, data, err := r.readSmall(hash, maxInMemory)
		if errors.Is(err, ErrTooLarge) {
			continue
		} else if err != nil {
			return err
		}
		base := previous
		previous = version{hash, kind, data}
		if added%deltaStride == 0 {
			base, anchor = anchor, previous
		}
		if added%(deltaStride*deltaStride) == 0 || base.kind != kind {
			base = version{}
		}
		if err := batch.addAgainst(hash, kind, data, base.hash, base.data); err != nil {
			return err
		}
		added++
	}
	return nil
}

func (r *Repo) removeMerged(packs []*pack, loose []string, merged string) error {
	// Git rebuilds its multi-pack index, but fails on one that names a removed pack.
	stale, _ := filepath.Glob(filepath.Join(r.store.dir, "pack", "multi-pack-index*"))
	for _, p := range packs {
		if p.stem != merged {
			stale = append(stale, p.stem+".bitmap", p.stem+".idx", p.stem+".rev", p.stem+".pack")
		}
	}
	for _, path := range append(stale, loose...) {
		if err := os.RemoveAll(path); err != nil {
			return err
		}
	}
	return nil
}

// removeAbandoned deletes the unfinished packs that killed runs left. A recent one may be
// another machine's push.
func (r *Repo) removeAbandoned() {
	dir := r.Path("objects/pack")
	entries, _ := disk.List(dir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name, tempPackPrefix) && time.Since(time.Unix(0, entry.Stat.Modified)) > time.Hour {
			_ = os.Remove(filepath.Join(dir, entry.Name))
		}
	}
}
