package earth

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/terasweep/terasweep/internal/earth/catalogue"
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

func quickLooks(entries catalogue.Catalogue) page.HTML {
	const most = 24
	var pictures []page.HTML
	for _, e := range entries {
		if e.State == catalogue.Done && len(pictures) < most {
			pictures = append(pictures, page.ImageFile(fmt.Sprint(e.Product, " ", e.Day, " ", e.Tile), strings.TrimSuffix(e.File, ".nc")+".png"))
		}
	}
	scale := "The first variable, from dark blue at about its 2nd percentile in that tile to yellow at its 98th. Blank is no data."
	return page.Join(page.Text(scale), page.Grid(pictures...))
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
