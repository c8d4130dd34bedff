package root

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/terasweep/terasweep/internal/format/root/storage"
)

const (
	maxFolderDepth = 32
	maxKeys        = 1 << 20
)

// A File is an open ROOT file. Its errors do not repeat its name.
type File struct {
	Version   int      // of the ROOT that wrote it, as in 62206
	UUID      string   // which copies share; empty if it may not be unique
	Objects   []Object // the newest cycle of each, folders included
	source    storage.File
	streamers span
}

// An Object is an entry of a file's folders.
type Object struct {
	Path  string // such as "Events" or "analysis/tree"
	Class string
	where span
}

// IsTree reports whether the object is a TTree or an RNTuple, which File.Tree reads.
func (o Object) IsTree() bool {
	return o.Class == "TTree" || o.Class == "TNtuple" || o.Class == "TNtupleD" || o.isRNTuple()
}

func (o Object) isRNTuple() bool { return strings.HasSuffix(o.Class, "::RNTuple") }

type span struct {
	offset int64
	length int
}

type key struct {
	span
	plainLength, keyLength, cycle int
	class, name                   string
}

func (b *buffer) key() (k key) {
	k.length = b.i32()
	wide := b.u16() > 1000
	k.plainLength = b.i32()
	b.take(4) // date
	k.keyLength, k.cycle = b.u16(), b.u16()
	k.offset = b.seek(wide)
	b.seek(wide)
	k.class, k.name = b.text(), b.text()
	b.text()
	return k
}

// Open reads the header and the folders of the file in source.
func Open(ctx context.Context, source storage.File) (*File, error) {
	const headerLength, withFirstKey = 64, 256
	f, size := &File{source: source}, source.Info().Size
	if size < headerLength {
		return nil, badf("not a ROOT file: it has only %d bytes", size)
	}
	b, err := f.read(ctx, span{0, int(min(size, withFirstKey))})
	if err != nil {
		return nil, err
	}
	if string(b.take(4)) != "root" {
		return nil, badf("not a ROOT file")
	}
	f.Version = b.i32()
	wide := f.Version >= 1000000
	f.Version %= 1000000
	begin, end := b.i32(), b.seek(wide)
	b.seek(wide)
	b.take(8)
	nameLength := b.i32()
	b.take(5)
	f.streamers = span{b.seek(wide), b.i32()}
	f.UUID = b.uuid(begin)
	if end > size {
		return nil, badf("truncated: it has %d of %d bytes; copy the file again", size, end)
	}
	if err := f.list(ctx, int64(begin+nameLength), "", map[int64]bool{}); err != nil {
		return nil, err
	}
	return f, nil
}

// uuid reads the end of the header, and looks at the file's own key, which is at begin.
func (b *buffer) uuid(begin int) string {
	b.take(2)
	id := b.take(16)
	if b.err != nil || id[8]>>6 != 0b10 { // not of RFC 4122: some writers leave it blank
		return ""
	}
	// A Writer's identifier follows from the layout, which files of other content may share.
	if b.finish(begin); b.key().name == fileName {
		return ""
	}
	return fmt.Sprintf("%x", id)
}

func (f *File) read(ctx context.Context, s span) (*buffer, error) {
	if size := f.source.Info().Size; !s.within(size) {
		return nil, corruptf("a record of %d bytes at %d does not fit the file's %d bytes", s.length, s.offset, size)
	}
	b := &buffer{data: make([]byte, s.length)}
	return b, f.source.Read(ctx, storage.Range{Offset: s.offset, Into: b.data})
}

func (s span) within(size int64) bool {
	return s.offset >= 0 && s.length > 0 && s.length <= MaxRecord && s.offset <= size-int64(s.length)
}

// record reads and expands the object whose key is at s.
func (f *File) record(ctx context.Context, s span) (*buffer, error) {
	b, err := f.read(ctx, s)
	if err != nil {
		return nil, err
	}
	k := b.key()
	if b.finish(k.keyLength); b.err != nil {
		return nil, b.err
	}
	data, err := expand(nil, b.data[b.at:], k.plainLength)
	return &buffer{data: data, origin: k.keyLength, tagged: map[int]any{}}, err
}

// list adds the objects of the folder described at offset, and of those within it.
func (f *File) list(ctx context.Context, offset int64, prefix string, seen map[int64]bool) error {
	const folderLength = 42
	b, err := f.read(ctx, span{offset, folderLength})
	if err != nil {
		return err
	}
	wide := b.u16() > 1000
	b.take(8)
	keys := span{length: b.i32()}
	b.take(4)
	b.seek(wide)
	b.seek(wide)
	switch keys.offset = b.seek(wide); {
	case keys.offset == 0 && prefix == "":
		return badf("the program that wrote it did not close it; recover it with hadd")
	case keys.offset == 0:
		return nil
	case seen[keys.offset]:
		return corruptf("the folder %q is listed twice", prefix)
	case strings.Count(prefix, "/") > maxFolderDepth || len(f.Objects) > maxKeys:
		return badf("it has folders over %d deep, or over %d objects", maxFolderDepth, maxKeys)
	}
	seen[keys.offset] = true
	if b, err = f.read(ctx, keys); err != nil {
		return err
	}
	for _, k := range newestKeys(b) {
		f.Objects = append(f.Objects, Object{prefix + k.name, k.class, k.span})
		if strings.HasPrefix(k.class, "TDirectory") {
			if err := f.list(ctx, k.offset+int64(k.keyLength), prefix+k.name+"/", seen); err != nil {
				return err
			}
		}
	}
	return b.err
}

func newestKeys(b *buffer) (keys []key) {
	b.key()
	position := map[string]int{}
	for n := b.i32(); n > 0 && b.err == nil; n-- {
		k := b.key()
		if i, ok := position[k.name]; !ok {
			position[k.name] = len(keys)
			keys = append(keys, k)
		} else if k.cycle > keys[i].cycle {
			keys[i] = k
		}
	}
	return keys
}

// bookkeeping names the trees that NanoAOD and xAOD keep beside their events.
var bookkeeping = []string{"Runs", "LuminosityBlocks", "MetaData", "ParameterSets"}

// HasOnlyBookkeeping reports whether the file has Runs and no events, as a job that kept none may leave it.
func (f *File) HasOnlyBookkeeping() bool {
	isRuns := func(o Object) bool { return o.IsTree() && o.Path == "Runs" }
	mayBeEvents := func(o Object) bool { return o.IsTree() && !slices.Contains(bookkeeping, o.Path) }
	return slices.ContainsFunc(f.Objects, isRuns) && !slices.ContainsFunc(f.Objects, mayBeEvents)
}

// Find returns the tree at path or, if path is empty, the file's tree of events: its only tree but for bookkeeping, or
// the one with the name that an experiment gives to events.
func (f *File) Find(path string) (Object, error) {
	var trees []Object
	var names []string
	for _, o := range f.Objects {
		if o.IsTree() && (path != "" || !slices.Contains(bookkeeping, o.Path)) {
			trees, names = append(trees, o), append(names, o.Path)
		}
	}
	wanted := []string{strings.TrimPrefix(path, "/")}
	if path == "" {
		wanted = []string{"Events", "CollectionTree", "EventData", "Delphes", "nominal", "events"}
	}
	i := slices.IndexFunc(names, func(name string) bool { return slices.Contains(wanted, name) })
	if path == "" && len(trees) == 1 {
		i = 0
	}
	switch {
	case len(trees) == 0:
		return Object{}, badf("it holds no TTree or RNTuple of events")
	case i < 0 && path == "":
		return Object{}, badf("it holds several trees (%s); choose one with --tree", strings.Join(names, ", "))
	case i < 0:
		return Object{}, badf("it has no tree %q, only %s", path, strings.Join(names, ", "))
	}
	return trees[i], nil
}
