package skyreport

import (
	"context"
	"fmt"
	"math"
	"strconv"

	"github.com/terasweep/terasweep/internal/page"
	"github.com/terasweep/terasweep/internal/sky/manifest"
	previews "github.com/terasweep/terasweep/internal/sky/preview"
	"github.com/terasweep/terasweep/internal/sky/stitched"
	"github.com/terasweep/terasweep/internal/user/say"
	"github.com/terasweep/terasweep/tiles"
	"github.com/terasweep/terasweep/toast"
)

// listedSeams is how many of the plainest seams are listed and ringed.
const listedSeams = 10

func seamSection(ctx context.Context, solved *stitched.Sky, sky *manifest.Sky, preview preview) page.Section {
	seams, names := sky.Seams[:min(len(sky.Seams), listedSeams)], sky.ShortNames()
	text := func(cell string) page.HTML { return page.Markup("%s", cell) }
	var rows [][]page.HTML
	var rings []page.HTML
	for i, seam := range seams {
		one, other := names[seam.Sources[0]], names[seam.Sources[1]]
		address := viewerAddress(sky, seam.At, true)
		rows = append(rows, []page.HTML{text(strconv.Itoa(i + 1)), text(page.Significant(seam.Before)), text(page.Significant(seam.After)),
			text(say.Count(seam.Length)), page.Markup(`<a class="number" href="%s">%s</a>`, address, position(seam.At)), text(one), text(other)})
		if seam.Spot != nil {
			rings = append(rings, preview.ring(*seam.Spot, i+1, one+"\n"+other, address))
		}
	}
	thumbnails, err := seamThumbnails(ctx, solved, sky, seams)
	if err != nil {
		thumbnails = page.Warning("The seams' close-ups could not be drawn: " + err.Error())
	}
	return page.Section{Title: "Seams", Body: []page.HTML{
		preview.annotated("Where the inputs meet; the plainest seams are ringed", page.Join(rings...)),
		page.Text("Seams are ranked by the contrast that they had in the pyramid's stretch, times their length. A step is the mean jump across the seam near its position" +
			inUnits(sky) + "; after is what the correction leaves of that jump. The links open the viewer, when terasweep view or a web server shows this page."),
		page.RichTable([]string{"Seam", "Step before", "Step after", "Length, pixels", "Position", "Between", "and"}, rows),
		thumbnails,
	}}
}

// viewerAddress shows a place at about two pixels of the screen to one of the sky.
func viewerAddress(sky *manifest.Sky, at manifest.Position, before bool) string {
	field := 3 * previews.CloseUpSide * toast.Grid{Level: sky.Level}.PixelAngle() * 180 / math.Pi
	address := fmt.Sprintf("%s#lon=%.6f&lat=%.6f&field=%.4g", manifest.PageName, at[0], at[1], field)
	if before {
		address += "&before=1"
	}
	return address
}

// seamThumbnails shows each seam before and after, in the pyramid's stretch.
func seamThumbnails(ctx context.Context, solved *stitched.Sky, sky *manifest.Sky, seams []manifest.Seam) (page.HTML, error) {
	if solved.CheckReadable() != nil {
		return page.Text("There are no close-ups of the seams: the sky has no store, and some inputs are on other nodes."), nil //nolint:nilerr // the report does without
	}
	stretch, err := tiles.NewStretch(sky.Stretch, sky.Range...)
	if err != nil {
		return "", err
	}
	unsolved := *solved
	unsolved.Solution = nil
	states := []struct {
		name string
		sky  *stitched.Sky
	}{{"before", &unsolved}, {"after", solved}}

	var figures []page.HTML
	for i, seam := range seams {
		var pair []page.HTML
		for _, state := range states {
			picture, err := previews.CloseUp(ctx, state.sky, seam.At, stretch)
			if err != nil {
				return "", err
			}
			pair = append(pair, page.Markup(`<a href="%s"><img alt="Seam %d %s correction" src="%s"></a>`,
				viewerAddress(sky, seam.At, state.name == "before"), i+1, state.name, page.DataURL("image/png", picture)))
		}
		figures = append(figures, page.Markup(`<figure><figcaption><b>Seam %d</b> before and after</figcaption><div>%s</div></figure>`, i+1, page.Join(pair...)))
	}
	return page.Markup(`<div class="seams">%s</div>`, page.Join(figures...)), nil
}
