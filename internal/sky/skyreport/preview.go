package skyreport

import (
	"fmt"
	"image/png"
	"os"
	"path/filepath"

	"github.com/terasweep/terasweep/internal/page"
	"github.com/terasweep/terasweep/internal/sky/manifest"
)

// The largest size of a picture in the page, in CSS pixels.
const pageWidth, pageHeight = 1120, 760

// A preview is the pictures of a sky, which share one projection. The page links to them.
type preview struct {
	width, height       int
	hasBefore, hasSeams bool
}

func openPreview(dir string) (preview, error) {
	file, err := os.Open(filepath.Join(dir, manifest.PreviewName))
	if err != nil {
		return preview{}, err
	}
	defer file.Close()
	size, err := png.DecodeConfig(file)
	if err != nil {
		return preview{}, fmt.Errorf("%s: %w", file.Name(), err)
	}
	exists := func(name string) bool {
		_, err := os.Stat(filepath.Join(dir, name))
		return err == nil
	}
	return preview{size.Width, size.Height, exists(manifest.BeforeName), exists(manifest.SeamsName)}, nil
}

// zoom is the size in the page of one pixel of the preview.
func (p preview) zoom() float64 {
	return min(pageWidth/float64(p.width), pageHeight/float64(p.height))
}

func (p preview) figure(caption string, body page.HTML) page.HTML {
	return page.Markup(`<figure><figcaption>%s</figcaption><div class="sky" style="max-width:%.0fpx;aspect-ratio:%d/%d">%s</div></figure>`,
		caption, p.zoom()*float64(p.width), p.width, p.height, body)
}

func (p preview) beforeAndAfter() page.HTML {
	caption, body := "Preview", page.Markup(`<img alt="The finished sky" src="%s">`, manifest.PreviewName)
	if p.hasBefore {
		caption = "Before and after seam correction; drag across the picture"
		body = page.Markup(`%s<img class="before" alt="The sky with its seams" src="%s"><b>Before</b><b>After</b><i></i>`+
			`<input type="range" step="0.1" value="50" autocomplete="off" aria-label="Border between before and after" `+
			`oninput="parentNode.style.setProperty('--split', value + '%%')">`, body, manifest.BeforeName)
	}
	return p.figure(caption, body)
}

// annotated is the dimmed preview under its seams and the given marks.
func (p preview) annotated(caption string, marks page.HTML) page.HTML {
	body := page.Markup(`<img class="dim" alt="" src="%s">`, manifest.PreviewName)
	if p.hasSeams {
		body += page.Markup(`<img alt="The seams" src="%s">`, manifest.SeamsName)
	}
	return p.figure(caption, body+marks)
}

// drawing is shapes that grow and shrink with the picture.
func (p preview) drawing(shapes []page.HTML) page.HTML {
	return page.Markup(`<svg viewBox="0 0 %.1f %.1f">%s</svg>`, p.zoom()*float64(p.width), p.zoom()*float64(p.height), page.Join(shapes...))
}

// ring keeps its size on any screen, and lies over those of lower rank.
func (p preview) ring(at manifest.Spot, rank int, tip, address string) page.HTML {
	return page.Markup(`<a class="ring" style="left:%.2f%%;top:%.2f%%;z-index:%d" title="%s" href="%s">%d</a>`,
		100*at[0]/float64(p.width), 100*at[1]/float64(p.height), listedSeams+1-rank, tip, address, rank)
}

func (p preview) dot(at manifest.Spot, radius float64, color, tip string) page.HTML {
	return page.Markup(`<circle class="dot" cx="%.1f" cy="%.1f" r="%.1f" fill="%s"><title>%s</title></circle>`,
		p.zoom()*at[0], p.zoom()*at[1], radius, color, tip)
}
