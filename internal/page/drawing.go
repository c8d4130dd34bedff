package page

// A drawing is a finished chart, which can stand in a page or in a file.
type drawing struct {
	class, title  string
	width, height float64
	shapes        HTML
	legend        []Key
}

func (d drawing) html() HTML {
	var keys builder
	for _, key := range d.legend {
		if key.Name != "" {
			keys.printf(`<span><i style="background:%s"></i>%s</span>`, key.Color, key.Name)
		}
	}
	return Markup(`<figure class="%s"><figcaption>%s</figcaption><svg role="img" aria-label="%[2]s" viewBox="0 0 %.0f %.0f">%s</svg>`+
		`<div class="legend">%s</div></figure>`, d.class, d.title, d.width, d.height, d.shapes, keys.html())
}

// file draws the title and the legend too, on white, for a paper or a slide.
func (d drawing) file() []byte {
	const margin, heading, row, letterWidth = 12, 34, 18, 7
	var keys builder
	x, y := float64(margin), heading+d.height+margin
	for _, key := range d.legend {
		if key.Name == "" {
			continue
		}
		length := float64(2*row + letterWidth*len([]rune(key.Name)))
		if x > margin && x+length > d.width {
			x, y = margin, y+row
		}
		keys.printf(`<rect x="%.0f" y="%.0f" width="10" height="10" fill="%s"/><text x="%.0f" y="%.0f">%s</text>`, x, y-9, key.Color, x+15, y, key.Name)
		x += length
	}
	return []byte(Markup(`<svg xmlns="http://www.w3.org/2000/svg" width="%.0f" height="%.0f" viewBox="0 0 %.0[1]f %.0[2]f" `+
		`font-family="sans-serif" font-size="12" fill="#333"><style>.rule{stroke:#ddd}</style><rect width="100%%" height="100%%" fill="#fff"/>`+
		`<text x="%d" y="22" font-size="15" font-weight="600">%s</text><g transform="translate(0 %d)">%s</g>%s</svg>`+"\n",
		d.width, y+margin, margin, d.title, heading, d.shapes, keys.html()))
}
