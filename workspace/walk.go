package workspace

import (
	"context"
	"fmt"
	"io/fs"
	"runtime"
	"slices"
	"sort"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/text/unicode/norm"

	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/internal/fault"
	"openclaw-ws/openclaw/internal/parallel"
)

// Limits of a workspace.
const (
	MaxDepth = 100
	MaxFiles = 1_000_000
)

// WalkOptions says what a walk needs to know of the repository and the machine.
type WalkOptions struct {
	GlobalIgnore, GlobalAttributes string
	FoldCase                       bool // core.ignorecase
	Precompose                     bool // core.precomposeunicode
	// SavedChoices is the last saved choices file, which stands in for one that is gone or empty.
	SavedChoices string
	// Saved, if set, reports whether a file, or anything in a folder, is in the last backup.
	// As in git, ignore rules do not apply to such a file.
	Saved func(name string, isDir bool) bool
	Skip  []string // folders that are backed up by other means
}

// File is a regular file or symlink to back up.
type File struct {
	Path string
	Stat disk.Stat
	// IfData is set for a JSONL file that only our block ignores: it is backed up if it is plainly data.
	IfData bool

	rules *rules
}

// Omission is a path that a backup does not take, and why. A folder's path ends in a slash.
type Omission struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
	Cause  Cause  `json:"-"`
}

// Cause is who or what left a path out.
type Cause int

// The causes.
const (
	ByKind    Cause = iota // it is of a kind that is not backed up
	ByDefault              // our block
	ByRule                 // an ignore file, which anyone may have written
	ByChoice               // `ws exclude`
)

// Listing is what a walk found.
type Listing struct {
	Files        []File     // sorted by path
	Ignored      []Omission // with the rule as the reason
	Unread       []Omission // what could not be examined
	EmptyDirs    []string
	Choices      Choices
	Repositories []string // the folders that have a .git of their own
}

type walker struct {
	ctx     context.Context
	root    string
	options WalkOptions
	spare   chan struct{}
	group   sync.WaitGroup
	count   atomic.Int64

	mu      sync.Mutex
	listing Listing
	folders []*folder
}

// folder is one folder's part of the result. Folders fill in parallel, and are joined in order at the end.
type folder struct {
	path  string // with a final slash, which sorts it as git does
	files []File
	subs  []*folder
}

// Walk lists the workspace in parallel, without entering ignored folders or following symlinks.
// A nested repository's files are listed like any others.
func (w Workspace) Walk(ctx context.Context, options WalkOptions) (*Listing, error) {
	rules, err := w.rootRules(options)
	if err != nil {
		return nil, err
	}
	entries, err := disk.List(w.Path)
	if err != nil {
		return nil, err
	}
	if options.Saved == nil {
		options.Saved = func(string, bool) bool { return false }
	}
	walk := &walker{ctx: ctx, root: w.Path, options: options, spare: make(chan struct{}, runtime.GOMAXPROCS(0))}
	walk.listing.Choices = rules.choices
	top := new(folder)
	walk.fill(top, "", entries, rules)
	walk.group.Wait()
	if walk.count.Load() > MaxFiles {
		return nil, fault.Errorf("%s holds more than the limit of %d files", w.Path, MaxFiles).Fix("leave the largest folders out with `openclaw ws exclude PATH`")
	}
	if err := parallel.Each(ctx, len(walk.folders), func(i int) error { walk.sift(walk.folders[i]); return nil }); err != nil {
		return nil, err
	}
	listing := &walk.listing
	listing.Files = top.flatten(make([]File, 0, walk.count.Load()))
	byPath := func(a, b Omission) int { return strings.Compare(a.Path, b.Path) }
	slices.SortFunc(listing.Ignored, byPath)
	slices.SortFunc(listing.Unread, byPath)
	slices.Sort(listing.EmptyDirs)
	slices.Sort(listing.Repositories)
	return listing, ctx.Err()
}

func (f *folder) flatten(files []File) []File {
	own := f.files
	for _, sub := range f.subs {
		n := sort.Search(len(own), func(i int) bool { return own[i].Path > sub.path })
		files, own = sub.flatten(append(files, own[:n]...)), own[n:]
	}
	return append(files, own...)
}

func (w *walker) note[T any](list *[]T, item T) {
	w.mu.Lock()
	defer w.mu.Unlock()
	*list = append(*list, item)
}

var entryBuffers = sync.Pool{New: func() any { return new([]disk.Entry) }}

// enter reads a subfolder; dir ends in a slash.
func (w *walker) enter(into *folder, dir string, rules *rules) {
	if w.ctx.Err() != nil || w.count.Load() > MaxFiles {
		return
	}
	buffer := entryBuffers.Get().(*[]disk.Entry)
	defer entryBuffers.Put(buffer)
	entries, err := disk.AppendList((*buffer)[:0], w.root+"/"+dir)
	*buffer = entries
	if strings.Count(dir, "/") > MaxDepth {
		err = fmt.Errorf("it is nested deeper than the limit of %d folders", MaxDepth)
	}
	// In order of strength. As in git, rules behind a symlink do not count.
	for _, file := range [...]string{".git/info/exclude", IgnoreFile, ".gitattributes"} {
		name, _, nested := strings.Cut(file, "/")
		if err == nil && hasEntry(entries, name, nested) {
			rules, err = rules.with(w.root, dir[:len(dir)-1], dir+file)
		}
	}
	switch {
	case disk.Absent(err):
	case err != nil:
		reason := err.Error()
		if direct, ok := err.(*fs.PathError); ok { //nolint:errorlint // a wrapped one names its own file
			reason = disk.Reason(direct)
		}
		w.note(&w.listing.Unread, Omission{Path: dir, Reason: reason})
	case len(entries) == 0:
		w.note(&w.listing.EmptyDirs, dir[:len(dir)-1])
	default:
		w.fill(into, dir, entries, rules)
	}
}

func hasEntry(entries []disk.Entry, name string, isDir bool) bool {
	i := slices.IndexFunc(entries, func(e disk.Entry) bool { return e.Name == name })
	if i >= 0 && isDir {
		return entries[i].Stat.Mode.IsDir()
	}
	return i >= 0 && entries[i].Stat.Mode.IsRegular()
}

// fill enters the subfolders, and lists the files for sift to judge.
func (w *walker) fill(into *folder, dir string, entries []disk.Entry, rules *rules) {
	into.files = make([]File, 0, len(entries))
	for _, entry := range entries {
		if entry.Name == ".git" && dir != "" {
			w.note(&w.listing.Repositories, dir)
		}
		if entry.Name == ".git" || strings.HasPrefix(entry.Name, disk.TempPrefix) || disk.Absent(entry.Err) {
			continue
		}
		if w.options.Precompose {
			entry.Name = norm.NFC.String(entry.Name)
		}
		file := File{Path: dir + entry.Name, Stat: entry.Stat, rules: rules}
		switch mode := entry.Stat.Mode; {
		case entry.Err == nil && (mode.IsRegular() || mode&fs.ModeSymlink != 0):
			into.files = append(into.files, file)
		case !w.admits(&file):
		case entry.Err != nil:
			w.note(&w.listing.Unread, Omission{Path: file.Path, Reason: disk.Reason(entry.Err)})
		case mode.IsDir():
			sub := &folder{path: file.Path + "/"}
			into.subs = append(into.subs, sub)
			w.descend(sub, sub.path, rules)
		default:
			w.note(&w.listing.Ignored, Omission{Path: file.Path, Reason: "a pipe, socket or device has no content"})
		}
	}
	w.count.Add(int64(len(into.files)))
	w.note(&w.folders, into)
}

// sift drops a folder's ignored files, and sorts the rest. It comes after the walk, so that Saved can get ready meanwhile.
func (w *walker) sift(f *folder) {
	kept := f.files[:0]
	for i := range f.files {
		file := &f.files[i]
		if w.staysSaved(file) || w.admits(file) {
			kept = append(kept, *file)
		}
	}
	f.files = kept
	slices.SortFunc(f.files, func(a, b File) int { return strings.Compare(a.Path[len(f.path):], b.Path[len(f.path):]) })
	slices.SortFunc(f.subs, func(a, b *folder) int { return strings.Compare(a.path, b.path) })
}

func (w *walker) descend(into *folder, dir string, rules *rules) {
	select {
	case w.spare <- struct{}{}:
		w.group.Go(func() {
			w.enter(into, dir, rules)
			<-w.spare
		})
	default:
		w.enter(into, dir, rules)
	}
}

// staysSaved reports whether a file is in the last backup, and the user has not chosen to leave it out since.
func (w *walker) staysSaved(file *File) bool {
	return w.options.Saved(file.Path, false) && !file.rules.choices.Excludes(file.Path)
}

// admits applies the ignore rules, and notes what they keep out.
func (w *walker) admits(file *File) bool {
	name, isDir := file.Path, file.Stat.Mode.IsDir()
	if isDir && slices.Contains(w.options.Skip, name) {
		return false
	}
	if isDir {
		name += "/"
	}
	omission, isOut := file.rules.omission(name)
	switch {
	case !isOut, IsOurs(file.Path), !isDir && w.staysSaved(file):
		return true
	case isDir && (w.options.Saved(file.Path, true) || file.rules.choices.includesBelow(file.Path)):
		return true
	case omission.Cause == ByDefault && omission.Reason == "*.jsonl" && file.Stat.Mode.IsRegular():
		file.IfData = true
		return true
	}
	w.note(&w.listing.Ignored, omission)
	return false
}
