package sky

import (
	"github.com/terasweep/terasweep/internal/sky/hips"
	"github.com/terasweep/terasweep/internal/sky/manifest"
	"github.com/terasweep/terasweep/jobs"
	"github.com/terasweep/terasweep/tiles"
)

// These are the spellings in tasks' keys. Changing one makes stored work run again.

func storeKey(s tiles.Store) jobs.Literal {
	grid := jobs.Struct("toast.Grid", "Level", s.Array.Grid.Level, "Planet", s.Array.Grid.Planet)
	array := jobs.Struct("tiles.Array", "Grid", grid, "TileLevel", s.Array.TileLevel)
	return jobs.Struct("tiles.Store", "Dir", "", "Array", array, "Channels", s.Channels, "Depth", string(s.Depth))
}

func skippedKey(skipped []manifest.Skipped) jobs.Literal {
	return jobs.List("[]manifest.Skipped", skipped, func(s manifest.Skipped) jobs.Literal {
		return jobs.Struct("manifest.Skipped", "Name", s.Name, "Cause", s.Cause)
	})
}

func hipsKey(survey *hips.Summary) jobs.Literal {
	if survey == nil {
		return "no HiPS"
	}
	return jobs.Struct("manifest.HiPS", "Order", survey.Order, "Formats", survey.Formats, "Tiles", survey.Tiles)
}
