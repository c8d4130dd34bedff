package sky

import (
	"fmt"
	"math"

	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/internal/user/say"
	"github.com/terasweep/terasweep/reproject"
	"github.com/terasweep/terasweep/tiles"
	"github.com/terasweep/terasweep/toast"
)

const (
	fullSkyLevel = 12
	// maxTiles of the largest size make a terapixel, the limit at any level.
	maxTiles = 256 * 64
	// The default level may exceed the inputs' pixel count this many times, or reach plentyOfPixels.
	maxGrowth, plentyOfPixels = 64, 1 << 30
	previewPixels             = 1.5e6
	wantedSamples             = 1 << 17
)

// layout is the shape of a stitch. It follows from the catalogue and the options, never from the ranks.
type layout struct {
	Store tiles.Store // without its folder
	// Pixels is about how many have data.
	Pixels       float64
	PreviewLevel int
	SampleStep   int
	// FullLevel is 0 unless the store is coarse; see stitched.Record.FullLevel.
	FullLevel int
}

// plan is a stitch to be made.
type plan struct {
	*catalogue
	layout
	keep bool // the store

	// Only rank 0 has the rest.
	sources []reproject.Source
	units   []unit // the tiles of the array that may have data, in Z order
	notes   []string
}

// unit is a tile with the sources that may reach it or the pixels next to it.
type unit struct {
	tile       toast.Tile
	candidates []int
}

func newPlan(c *catalogue, o StitchOptions) (*plan, error) {
	rows, _ := o.arrayRows()
	finest, area := math.Inf(1), 0.0
	for _, f := range c.frames {
		finest, area = min(finest, f.Footprint.PixelAngle), min(area+f.Footprint.Area, 4*math.Pi)
	}
	grid := toast.Grid{Level: o.Level, Planet: o.Planet}
	if o.Level != AutoLevel {
		p := layOut(c, grid, rows, area)
		if p == nil {
			return nil, exit.Shared(exit.BadInputf("--level %d: these inputs would cover more than the limit of a terapixel; a full sky goes to level %d",
				o.Level, fullSkyLevel))
		}
		return p, nil
	}

	for grid.Level = 0; grid.Level < toast.MaxLevel && grid.PixelAngle() > finest*1.01; {
		grid.Level++
	}
	for native := grid.Level; ; grid.Level-- {
		if area/math.Pow(grid.PixelAngle(), 2) > max(maxGrowth*c.inputPixels(), plentyOfPixels) {
			continue
		}
		if p := layOut(c, grid, rows, area); p != nil {
			if grid.Level < native {
				p.notes = append(p.notes, fmt.Sprintf("The finest input would need level %d, which is too large for the area that all cover; see --level.", native))
			}
			return p, nil
		}
	}
}

// layOut returns nil if the image would be too large. Rows is 0 to choose the array from the data.
func layOut(c *catalogue, grid toast.Grid, rows int, area float64) *plan {
	p := &plan{catalogue: c, layout: layout{Store: tiles.Store{Channels: 1}, SampleStep: 1}}
	p.sources = c.drawnStack().Sources(c.pool, grid.PixelAngle())
	for _, f := range c.frames {
		if f.Factor != 1 || c.stack != nil {
			f.Depth = tiles.Float32
		}
		p.Store.Channels, p.Store.Depth = max(p.Store.Channels, f.Channels), p.Store.Depth.Holding(f.Depth)
	}

	array := tiles.Array{Grid: grid}
	p.units = []unit{{candidates: c.everySource()}}
	for {
		array.TileLevel++
		p.units = p.children(grid, p.units)
		if array.TileSide() >= tiles.MaxTileSide && len(p.units) > maxTiles {
			return nil
		}
		if rows > 0 && array == tiles.NewArray(grid, rows) || rows == 0 && fineEnough(array, len(p.units), area) {
			break
		}
	}
	p.Store.Array = array
	if columns, got := array.Shape(); rows > 0 && got != rows {
		p.notes = append(p.notes, fmt.Sprintf("The array is %dx%d, because its tiles must be from %d to %d pixels wide.",
			columns, got, array.ChunkSide(), tiles.MaxTileSide))
	}

	p.Pixels = min(area/math.Pow(grid.PixelAngle(), 2), float64(len(p.units)*array.TileSide()*array.TileSide()))
	for p.PreviewLevel = grid.Level; p.PreviewLevel > 0 && math.Ldexp(p.Pixels, 2*(p.PreviewLevel-grid.Level)) > previewPixels; {
		p.PreviewLevel--
	}
	for p.Pixels*float64(p.Store.Channels) > float64(wantedSamples*p.SampleStep*p.SampleStep) {
		p.SampleStep *= 2
	}
	return p
}

// fineEnough weighs having tasks for many ranks against having few files.
func fineEnough(a tiles.Array, covered int, area float64) bool {
	const fullSkyTileLevel = 7 // 256x64
	switch {
	case a.TileLevel == a.ChunkLevel():
		return true
	case a.Grid.Level >= fullSkyTileLevel && area > 2*math.Pi && covered > 1<<(2*a.TileLevel)/2:
		return a.TileLevel >= fullSkyTileLevel
	case a.TileSide() > 1024:
		return a.TileSide() <= tiles.MaxTileSide && covered >= 1024
	}
	return covered >= 16
}

// children lists the quarters of the units that any of their candidates may reach.
func (p *plan) children(grid toast.Grid, units []unit) []unit {
	var children []unit
	for _, u := range units {
		for _, child := range u.tile.Children() {
			if candidates := reproject.Touching(nil, grid.Cell(child), p.sources, u.candidates); len(candidates) > 0 {
				children = append(children, unit{child, candidates})
			}
		}
	}
	return children
}

func (p *plan) String() string {
	a := p.Store.Array
	columns, rows := a.Shape()
	return fmt.Sprintf("level %d (%s pixels), %s %s, in %s of a %dx%d array", a.Grid.Level, angleText(a.Grid.PixelAngle()),
		map[int]string{1: "grey", 3: "colour"}[p.Store.Channels], p.Store.Depth, counted(len(p.units), "tile"), columns, rows)
}

func angleText(radians float64) string {
	if arcseconds := radians * 180 / math.Pi * 3600; arcseconds < 100 {
		return fmt.Sprintf("%.2g\"", arcseconds)
	}
	return fmt.Sprintf("%.2g'", radians*180/math.Pi*60)
}

func counted(n int, noun string) string {
	return say.Plural(n, noun, noun+"s")
}
