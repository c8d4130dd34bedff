package viewer

import (
	"encoding/json"
	"math"
	"net/http"
	"strconv"
	"sync"

	"github.com/terasweep/terasweep/internal/sky/stitched"
	"github.com/terasweep/terasweep/toast"
)

// A probe answers /pixel?lon=&lat= with what a sky holds there.
type probe struct {
	record *stitched.Record

	mu     sync.Mutex
	reader *stitched.Reader
	held   toast.Tile // the pointer mostly stays within a tile
	tile   *stitched.Tile
}

// A pixel has no values where there is no data.
type pixel struct {
	Values []float32 `json:"values"`
	Before []float32 `json:"before"` // with the seams left in
	Unit   string    `json:"unit"`
	Source *int      `json:"source"` // an index; nil in a co-add
	// Level is 0 unless only a coarser copy of the sky is stored.
	Level int `json:"level"`
}

// openProbe keeps the solution open for as long as the program runs.
func openProbe(dir string) (*probe, error) {
	record, err := stitched.Load(stitched.Folder(dir))
	if err == nil {
		err = record.CheckReadable()
	}
	if err != nil {
		return nil, err
	}
	solution, err := record.OpenSolution()
	if err != nil {
		return nil, err
	}
	return &probe{record: record, reader: record.NewReader(solution)}, nil
}

func (p *probe) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	lon, lonErr := strconv.ParseFloat(r.FormValue("lon"), 64)
	lat, latErr := strconv.ParseFloat(r.FormValue("lat"), 64)
	if lonErr != nil || latErr != nil || !(math.Abs(lon) <= 360 && math.Abs(lat) <= 90) {
		http.Error(w, "Give lon and lat in degrees.", http.StatusBadRequest)
		return
	}
	found, err := p.at(toast.FromLonLat(lon, lat))
	var answer []byte
	if err == nil {
		answer, err = json.Marshal(found)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(answer) // fails only when the browser has gone
}

func (p *probe) at(direction toast.Vec) (pixel, error) {
	const side = toast.TileSize
	grid := p.record.Grid()
	found := pixel{Unit: p.record.Unit}
	if p.record.FullLevel > 0 {
		found.Level = grid.Level
	}
	u, v := grid.Locate(direction)
	x, y := min(int(u+0.5), grid.Size()-1), min(int(v+0.5), grid.Size()-1)
	t := toast.Tile{Level: grid.Level, X: x / side, Y: y / side}
	if !p.record.Cover.Has(t) {
		return found, nil
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	if p.tile == nil || p.held != t {
		p.tile = nil
		tile, err := p.reader.Read(t)
		if err != nil {
			return found, err
		}
		p.tile, p.held = &tile, t
	}
	i := y%side*side + x%side
	if p.tile.Turned {
		i = side*side - 1 - i
	}
	label := p.tile.Labels[i]
	if label == 0 {
		return found, nil
	}
	if p.record.Combine == "" {
		found.Source = new(int(label) - 1)
	}
	for ; i < len(p.tile.Raw); i += side * side {
		found.Values, found.Before = append(found.Values, p.tile.Mended[i]), append(found.Before, p.tile.Raw[i])
	}
	return found, nil
}
