package gitops

import (
	"encoding/hex"
	"errors"
	"io"
	"slices"
	"strings"

	git "github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/config"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/storer"
	"github.com/go-git/go-git/v5/storage"
	"github.com/go-git/go-git/v5/storage/memory"
)

// goGit opens the repository with go-git, on our own objects and refs.
func (r *Repo) goGit() (*git.Repository, error) { return git.Open(r.storer(), nil) }

func (r *Repo) storer() storage.Storer {
	return goGitStorer{objectStorer: objectStorer{r}, refStorer: refStorer{r}, ModuleStorage: memory.ModuleStorage{}, IndexStorage: new(memory.IndexStorage)}
}

var errNotThroughGoGit = errors.New("this is done by gitops itself, not through go-git")

// goGitStorer gives go-git our store, in which every write is locked, synced and then renamed. go-git's own
// rewrites refs in place. The index and submodules serve only its Worktree, which is not used.
type goGitStorer struct {
	objectStorer
	refStorer
	memory.ModuleStorage
	*memory.IndexStorage
}

// Config is go-git's default: Open has checked the format, and go-git's codec damages a file that it writes back.
func (goGitStorer) Config() (*config.Config, error) { return config.NewConfig(), nil }
func (goGitStorer) SetConfig(*config.Config) error  { return errNotThroughGoGit }
func (goGitStorer) SetShallow([]Hash) error         { return errNotThroughGoGit }

func (s goGitStorer) Shallow() ([]Hash, error) {
	var commits []Hash
	for name := range strings.FieldsSeq(s.objectStorer.repo.shallow) {
		commits = append(commits, plumbing.NewHash(name))
	}
	return commits, nil
}

type objectStorer struct{ repo *Repo }

func (objectStorer) NewEncodedObject() plumbing.EncodedObject { return new(plumbing.MemoryObject) }
func (objectStorer) AddAlternate(string) error                { return errNotThroughGoGit }

func (s objectStorer) SetEncodedObject(object plumbing.EncodedObject) (Hash, error) {
	batch := s.repo.NewBatch()
	defer batch.Discard()
	hash, err := batch.addEncoded(object)
	if err != nil {
		return Hash{}, err
	}
	return hash, batch.Save()
}

func (b *Batch) addEncoded(object plumbing.EncodedObject) (Hash, error) {
	reader, err := object.Reader()
	if err != nil {
		return Hash{}, err
	}
	defer reader.Close()
	data, err := io.ReadAll(reader)
	if err != nil {
		return Hash{}, err
	}
	return b.addObject(object.Type(), data)
}

// namedObject spares go-git hashing what has just been checked against its name.
type namedObject struct {
	plumbing.MemoryObject
	hash Hash
}

func (o *namedObject) Hash() Hash { return o.hash }

func (r *Repo) readEncoded(hash Hash) (plumbing.EncodedObject, error) {
	object := &namedObject{hash: hash}
	return object, r.stream(hash, func(kind plumbing.ObjectType, size int64) (io.Writer, error) {
		if size > maxWholeObject {
			return nil, ErrTooLarge
		}
		object.SetType(kind)
		return object, nil
	})
}

func (s objectStorer) EncodedObject(kind plumbing.ObjectType, hash Hash) (plumbing.EncodedObject, error) {
	if err := s.HasEncodedObject(hash); err != nil {
		return nil, err
	}
	object, err := s.repo.readEncoded(hash)
	if err == nil && kind != plumbing.AnyObject && kind != object.Type() {
		return nil, plumbing.ErrObjectNotFound
	}
	return object, err
}

func (s objectStorer) HasEncodedObject(hash Hash) error {
	if !s.repo.Has(hash) {
		return plumbing.ErrObjectNotFound
	}
	return nil
}

func (s objectStorer) EncodedObjectSize(hash Hash) (int64, error) {
	return s.repo.SizeOf(hash)
}

func (s objectStorer) IterEncodedObjects(kind plumbing.ObjectType) (storer.EncodedObjectIter, error) {
	hashes := slices.DeleteFunc(s.repo.withPrefix(""), func(hash Hash) bool {
		_, err := s.EncodedObject(kind, hash)
		return errors.Is(err, plumbing.ErrObjectNotFound)
	})
	return storer.NewEncodedObjectLookupIter(s, kind, hashes), nil
}

// HashesWithPrefix is how go-git expands an abbreviation without reading every object.
func (s objectStorer) HashesWithPrefix(prefix []byte) ([]Hash, error) {
	if 2*len(prefix) < shortestAbbreviation {
		return nil, nil
	}
	return s.repo.withPrefix(hex.EncodeToString(prefix)), nil
}

type refStorer struct{ repo *Repo }

func (refStorer) PackRefs() error { return errNotThroughGoGit }

func (s refStorer) Reference(name plumbing.ReferenceName) (*plumbing.Reference, error) {
	if name == plumbing.HEAD {
		target, err := s.repo.HeadRef()
		return plumbing.NewSymbolicReference(name, plumbing.ReferenceName(target)), err
	}
	if !ValidRef(name.String()) {
		return nil, plumbing.ErrReferenceNotFound
	}
	// From the listing, because a disk that ignores case would open the tag One for the name one.
	folder, _, _ := strings.CutLast(name.String(), "/")
	refs, err := s.repo.Refs(folder + "/")
	if err == nil && refs[name.String()].IsZero() {
		err = plumbing.ErrReferenceNotFound
	}
	return plumbing.NewHashReference(name, refs[name.String()]), err
}

func (s refStorer) SetReference(ref *plumbing.Reference) error {
	return s.CheckAndSetReference(ref, nil)
}

func (s refStorer) CheckAndSetReference(ref, old *plumbing.Reference) error {
	switch {
	case ref.Name() == plumbing.HEAD && ref.Type() == plumbing.SymbolicReference:
		return s.repo.SetHeadRef(ref.Target().String())
	case ref.Type() != plumbing.HashReference:
		return errNotThroughGoGit
	case old != nil:
		return s.repo.UpdateRef(Update{Ref: ref.Name().String(), Old: old.Hash(), New: ref.Hash()})
	}
	return s.repo.SetRef(ref.Name().String(), ref.Hash())
}

func (s refStorer) RemoveReference(name plumbing.ReferenceName) error {
	return s.repo.SetRef(name.String(), Hash{})
}

func (s refStorer) IterReferences() (storer.ReferenceIter, error) {
	refs, err := s.repo.Refs("refs/")
	var all []*plumbing.Reference
	for name, hash := range refs {
		all = append(all, plumbing.NewHashReference(plumbing.ReferenceName(name), hash))
	}
	return storer.NewReferenceSliceIter(all), err
}

func (s refStorer) CountLooseRefs() (int, error) {
	refs, err := s.repo.Refs("refs/")
	return len(refs), err
}
