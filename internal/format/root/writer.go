package root

import (
	"crypto/sha256"
	"io"
	"path"
)

const (
	writerVersion = 62400
	firstRecord   = 100
	// Every key bears 1 January 2020, so that the same content gives the same bytes.
	keyDate      = (2020-1995)<<26 | 1<<22 | 1<<17
	folderRecord = 60
	// fileName stands where ROOT notes the name that a file was made under.
	fileName = "terasweep"
)

// A Writer writes histograms and trees as a ROOT file. It always uses offsets of 64 bits, so a file
// may have any size. The first error stops it, and Close returns that.
type Writer struct {
	out     io.WriterAt
	end     int
	err     error
	folders []*folder // the top one first
	byPath  map[string]*folder
	hasText bool // some tree has a branch of strings
}

type folder struct {
	name           string
	offset, parent int
	nameLength     int // the bytes from offset to its record
	keys           []byte
	count          int
}

// NewWriter starts a ROOT file in out.
func NewWriter(out io.WriterAt) *Writer {
	w := &Writer{out: out, end: firstRecord}
	var names encoder
	names.text(fileName, "")
	key := w.record(label{class: "TFile", name: fileName}, 0, append(names.data, make([]byte, folderRecord)...), 0)
	top := &folder{name: fileName, offset: firstRecord, nameLength: len(key) + len(names.data)}
	w.folders, w.byPath = []*folder{top}, map[string]*folder{".": top}
	return w
}

type label struct {
	class, name, title string
	tail               []byte // a basket's own header, which counts as part of its key
}

func (l label) keyLength() int {
	var e encoder
	e.text(l.class, l.name, l.title)
	return 34 + len(e.data) + len(l.tail)
}

func (w *Writer) writeAt(data []byte, offset int) {
	if w.err == nil {
		_, w.err = w.out.WriteAt(data, int64(offset))
	}
}

// record appends a key and a body, and returns the key. plainLength is 0 if the body is not compressed.
func (w *Writer) record(l label, folderOffset int, body []byte, plainLength int) []byte {
	var e encoder
	e.number(Int32, l.keyLength()+len(body))
	e.number(Int16, 1004)
	e.number(Uint32, max(plainLength, len(body)), keyDate)
	e.number(Int16, l.keyLength(), 1)
	e.number(Int64, w.end, folderOffset)
	e.text(l.class, l.name, l.title)
	e.data = append(e.data, l.tail...)
	key := e.data
	w.writeAt(key, w.end)
	w.writeAt(body, w.end+len(key))
	w.end += len(key) + len(body)
	return key
}

func (w *Writer) folder(name string) *folder {
	if f := w.byPath[name]; f != nil {
		return f
	}
	parent := w.folder(path.Dir(name))
	f := &folder{name: path.Base(name), offset: w.end, parent: parent.offset}
	key := w.record(label{class: "TDirectory", name: f.name, title: f.name}, parent.offset, make([]byte, folderRecord), 0)
	f.nameLength = len(key)
	parent.keys, parent.count = append(parent.keys, key...), parent.count+1
	w.folders, w.byPath[name] = append(w.folders, f), f
	return f
}

// put writes an object at a path such as "signal/mass".
func (w *Writer) put(at, class, title string, members values) {
	f := w.folder(path.Dir(at))
	l := label{class: class, name: path.Base(at), title: title}
	members["fName"], members["fTitle"] = l.name, title
	e := encoder{origin: l.keyLength()}
	e.object(class, members)
	f.keys, f.count = append(f.keys, w.record(l, f.offset, Zlib.Compress(e.data), len(e.data))...), f.count+1
}

// Close writes the lists that make the file readable. It leaves out open.
func (w *Writer) Close() error {
	for _, f := range w.folders {
		w.closeFolder(f)
	}
	info := label{class: "TList", name: "StreamerInfo", title: "Doubly linked list"}
	streamers, infoAt := encoder{origin: info.keyLength()}, w.end
	streamers.streamers(w.hasText)
	w.record(info, firstRecord, Zlib.Compress(streamers.data), len(streamers.data))

	// One free segment, from the end of the file on, lets ROOT add to it.
	top, freeAt := label{class: "TFile", name: fileName}, w.end
	var free encoder
	free.number(Int16, 1001)
	end := freeAt + top.keyLength() + 18
	const gigabyte = 1_000_000_000
	free.number(Int64, end, max(end/gigabyte+1, 2)*gigabyte)
	w.record(top, firstRecord, free.data, 0)

	header := encoder{data: []byte("root")}
	header.number(Int32, 1000000+writerVersion, firstRecord)
	header.number(Int64, end, freeAt)
	header.number(Int32, end-freeAt, 1, w.folders[0].nameLength)
	header.number(Uint8, 8)
	header.number(Int32, int(Zlib))
	header.number(Int64, infoAt)
	header.number(Int32, freeAt-infoAt)
	header.uuid(w.folders[0])
	w.writeAt(header.data, 0)
	return w.err
}

func (w *Writer) closeFolder(f *folder) {
	keysAt := w.end
	w.record(label{class: "TDirectory", name: f.name}, f.offset, append(Int32.Append(nil, float64(f.count)), f.keys...), 0)
	var e encoder
	e.number(Int16, 1005)
	e.number(Uint32, keyDate, keyDate, w.end-keysAt, f.nameLength)
	e.number(Int64, f.offset, f.parent, keysAt)
	e.uuid(f)
	w.writeAt(e.data, f.offset+f.nameLength)
}

// uuid writes an identifier that follows from the folder's keys.
func (e *encoder) uuid(f *folder) {
	sum := sha256.Sum256(f.keys)
	e.number(Int16, 1)
	e.data = append(e.data, sum[:16]...)
}

// An Axis has Bins equal bins from Low to High, or else the given Edges.
type Axis struct {
	Title     string
	Bins      int
	Low, High float64
	Edges     []float64
}

// A Histogram has one or two axes. Its cells include underflow and overflow, with x running fastest.
type Histogram struct {
	Title         string
	ContentsTitle string // of the axis after the last of Axes; it is not read
	Axes          []Axis
	SumW, SumW2   []float64
	Entries       float64
	// Sums over the fills within range, in ROOT's order: w, w², wx, wx², wy, wy² and wxy.
	Moments [7]float64
}

// Histogram writes a TH1D or TH2D.
func (w *Writer) Histogram(at string, h Histogram) {
	members := values{"fNcells": len(h.SumW), "TArrayD": h.SumW, "fSumw2": h.SumW2, "fEntries": h.Entries}
	for i, name := range []string{"fTsumw", "fTsumw2", "fTsumwx", "fTsumwx2", "fTsumwy", "fTsumwy2", "fTsumwxy"} {
		members[name] = h.Moments[i]
	}
	for i, name := range []string{"X", "Y", "Z"} {
		axis := values{"fName": "xyz"[i:i+1] + "axis"}
		if i < len(h.Axes) {
			a := h.Axes[i]
			axis["fTitle"], axis["fNbins"], axis["fXmin"], axis["fXmax"], axis["fXbins"] = a.Title, a.Bins, a.Low, a.High, a.Edges
		} else if i == len(h.Axes) {
			axis["fTitle"] = h.ContentsTitle
		}
		members["f"+name+"axis"] = axis
	}
	w.put(at, [...]string{1: "TH1D", 2: "TH2D"}[len(h.Axes)], h.Title, members)
}
