package earth

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/terasweep/terasweep/internal/earth/catalogue"
	"github.com/terasweep/terasweep/internal/earth/grids"
	"github.com/terasweep/terasweep/internal/earth/tilefile"
	"github.com/terasweep/terasweep/internal/page"
	"github.com/terasweep/terasweep/internal/user/say"
	"github.com/terasweep/terasweep/jobs"
	"github.com/terasweep/terasweep/reproject/sinusoidal"
)

// needs estimates the disk for some images, and the memory for those that one task holds.
func needs(images, atOnce, size int) say.Plan {
	const reader = 200 << 20
	cells := int64(size * size)
	return say.Plan{
		Memory: "about " + say.Bytes(reader+24*cells*int64(atOnce)) + " for each thread",
		Disk:   "about " + say.Bytes(4*cells*int64(images)) + " of tiles, before compression",
	}
}

func mapDisk(m *grids.Map, images int) string {
	return "about " + say.Bytes(4*int64(m.Cols)*int64(m.Rows)*int64(images)) + " of maps, before compression"
}

// quickLooks takes the scales by the entries' files. A tile of release 0.1.0 has none.
func quickLooks(entries catalogue.Catalogue, scales map[string]tilefile.Scale, m *grids.Map) page.HTML {
	const most = 24
	var pictures []page.HTML
	for _, e := range entries {
		if e.State == catalogue.Done && len(pictures) < most {
			pictures = append(pictures, quickLook(e, scales[e.File]))
		}
	}
	note := "The first variable on the sinusoidal grid, north up. The colours span about its 2nd to 98th percentile in that tile, and blank is no data."
	if m != nil {
		note = fmt.Sprintf("The first variable on a map of %s. The colours span about its 2nd to 98th percentile, and blank is no data.", m)
	}
	if done := entries.Count(catalogue.Done); done > most {
		note += fmt.Sprintf(" These are the first %d of %s.", most, say.Count(done))
	}
	return page.Join(page.Text(note), page.Grid(pictures...))
}

func quickLook(e catalogue.Entry, scale tilefile.Scale) page.HTML {
	path := strings.TrimSuffix(e.File, ".nc") + ".png"
	west, south, east, north := e.Tile.Bounds()
	caption := fmt.Sprint(e.Product, " ", e.Day, " ", grids.Name(e.Tile))
	var key page.HTML
	if scale.Variable != "" {
		caption += ": " + scale.Variable
		key = page.ColourBar(scale.Low, scale.High, scale.Units)
		if scale.Blank {
			key = page.Text("No data in this picture.")
		}
	}
	if e.Tile == grids.Whole {
		return page.Markup(`<div>%s%s</div>`, page.ImageFile(caption, path), key)
	}
	return page.Markup(`<div>%s%s<p class="note">Latitude %g° to %g°, within longitude %.1f° to %.1f°</p></div>`,
		page.ImageFile(caption, path), key, south, north, west, east)
}

func tileNames(tiles []sinusoidal.Tile) string { return strings.Trim(fmt.Sprint(tiles), "[]") }

const catalogueName = "catalogue.csv"

// publish writes the catalogue, and adds it to the report.
func publish(run *jobs.Run, entries catalogue.Catalogue, treatments []treatment) error {
	var rows [][]string
	for _, t := range treatments {
		rows = append(rows, t.row())
	}
	run.AddSection("Availability", entries.HTML())
	run.AddSection("Variables", page.Table(treatmentHeader, rows))
	return entries.Write(filepath.Join(run.Dir(), catalogueName))
}
