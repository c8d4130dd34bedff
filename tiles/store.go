package tiles

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/toast"
)

// Store is a Zarr v3 group with the arrays "pixels" and "labels", in the strip layout. A shard is a
// tile of the array, and absent chunks are no-data. Label 0 is no-data too.
type Store struct {
	Dir      string
	Array    Array
	Channels int // 1, or 3 for a last axis of red, green and blue
	Depth    Depth
}

const (
	storeVersion = 1
	metadataName = "zarr.json"
)

// attributes are the group's, under the key "terasweep".
type attributes struct {
	Version int `json:"version"`
	Layout
}

// Layout is the shape of a store, in the form in which files hold it.
type Layout struct {
	Level     int   `json:"level"`
	Planet    bool  `json:"planet"`
	TileLevel int   `json:"tile_level"`
	Channels  int   `json:"channels"`
	Depth     Depth `json:"depth"`
}

// Layout is the store without its folder.
func (s Store) Layout() Layout {
	return Layout{s.Array.Grid.Level, s.Array.Grid.Planet, s.Array.TileLevel, s.Channels, s.Depth}
}

// In is the store of this layout in a folder. It is not ok if there can be no such store.
func (l Layout) In(dir string) (s Store, ok bool) {
	s = Store{dir, Array{toast.Grid{Level: l.Level, Planet: l.Planet}, l.TileLevel}, l.Channels, l.Depth}
	return s, s.valid()
}

type object = map[string]any

func codec(name string, configuration object) object {
	return object{"name": name, "configuration": configuration}
}

// WriteMetadata creates the group and its arrays, or mends them. It leaves any shards as they are.
func (s Store) WriteMetadata() error {
	var fill any = 0
	if s.Depth == Float32 {
		fill = "NaN"
	}
	for name, metadata := range map[string]object{
		"pixels": s.arrayMetadata(string(s.Depth), fill, s.Channels),
		"labels": s.arrayMetadata("uint32", 0, 1),
		"": {"zarr_format": 3, "node_type": "group", "attributes": object{
			"terasweep": attributes{storeVersion, s.Layout()}}},
	} {
		content, err := json.MarshalIndent(metadata, "", "  ")
		path := filepath.Join(s.Dir, name, metadataName)
		content = append(content, '\n')
		if stored, _ := os.ReadFile(path); err == nil && !bytes.Equal(stored, content) {
			err = cmp.Or(files.WriteBytes(path, content), files.Sync(path))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s Store) arrayMetadata(dataType string, fill any, channels int) object {
	shape := func(height, width int) []int { return []int{height, width, channels}[:2+channels/3] }
	width, height := s.Array.Grid.StripSize()
	bytes, checksum := codec("bytes", object{"endian": "little"}), object{"name": "crc32c"}
	inner := []object{bytes, codec("zstd", object{"level": 1, "checksum": false}), checksum}
	if channels > 1 {
		inner = append([]object{codec("transpose", object{"order": []int{2, 0, 1}})}, inner...)
	}
	return object{
		"zarr_format": 3, "node_type": "array", "data_type": dataType, "fill_value": fill,
		"shape":              shape(height, width),
		"dimension_names":    []string{"y", "x", "channel"}[:2+channels/3],
		"chunk_grid":         codec("regular", object{"chunk_shape": shape(s.Array.TileSide(), s.Array.TileSide())}),
		"chunk_key_encoding": codec("default", object{"separator": "/"}),
		"codecs": []object{codec("sharding_indexed", object{
			"chunk_shape": shape(s.Array.ChunkSide(), s.Array.ChunkSide()),
			"codecs":      inner, "index_codecs": []object{bytes, checksum}, "index_location": "end",
		})},
	}
}

// OpenStore reads the metadata of the store in dir.
func OpenStore(dir string) (Store, error) {
	path := filepath.Join(dir, metadataName)
	content, err := os.ReadFile(path)
	if err != nil {
		return Store{}, err
	}
	var group struct {
		Attributes struct{ Terasweep attributes }
	}
	err = json.Unmarshal(content, &group)
	a := group.Attributes.Terasweep
	s, ok := a.In(dir)
	switch {
	case a.Version > storeVersion:
		err = fmt.Errorf("has format version %d, and this terasweep reads up to %d; upgrade it", a.Version, storeVersion)
	case err == nil && (a.Version < 1 || !ok):
		err = errors.New("is not a store that terasweep wrote")
	}
	if err != nil {
		return Store{}, fmt.Errorf("%s: %w", path, err)
	}
	return s, nil
}

func (s Store) valid() bool {
	a := s.Array
	return a.Grid.Level >= 0 && a.Grid.Level <= toast.MaxLevel && a.TileLevel >= 1 && a.TileLevel <= a.ChunkLevel() &&
		a.TileSide() <= MaxTileSide && (s.Channels == 1 || s.Channels == 3)
}

// ShardPaths are the files of the array's tile that holds t.
func (s Store) ShardPaths(t toast.Tile) (pixels, labels string) {
	at := s.Array.Position(t)
	key := filepath.Join("c", strconv.Itoa(at.Y), strconv.Itoa(at.X))
	pixels, labels = filepath.Join(s.Dir, "pixels", key), filepath.Join(s.Dir, "labels", key)
	if s.Channels > 1 {
		pixels = filepath.Join(pixels, "0")
	}
	return pixels, labels
}

// Chunk is a chunk's pixels and labels by rows, as they lie in the strip.
type Chunk struct {
	Pixels []float32 // one channel after another; only those with a label are meaningful
	Labels []uint32
}

// NewChunk makes room for a chunk of the store.
func (s Store) NewChunk() Chunk {
	n := s.Array.ChunkSide() * s.Array.ChunkSide()
	return Chunk{make([]float32, n*s.Channels), make([]uint32, n)}
}

// slot is a chunk's place in its shard's index, and slots is the length of that.
func (s Store) slot(chunk toast.Tile) (slot, slots int) {
	area, _ := s.Array.Grid.StripRect(chunk)
	across := s.Array.TileSide() / s.Array.ChunkSide()
	at := area.Min.Div(s.Array.ChunkSide())
	return at.Y%across*across + at.X%across, across * across
}
