package hips

import (
	"image"
	"math"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/planes"
	"github.com/terasweep/terasweep/internal/sky/tileformat"
)

const thumbnailSide = 64

// allskyOrder is that at which clients look for the Allsky file.
func (s *Survey) allskyOrder() int { return min(s.Order, 3) }

// writeAllsky packs thumbnails of the n tiles of an order, floor(sqrt n) to a row, from the top left of the picture.
// They are cut from the tiles of order 0.
func (s *Survey) writeAllsky() error {
	order := s.allskyOrder()
	perFace := 1 << (2 * order)
	columns := int(math.Sqrt(float64(faces * perFace)))
	rows := (faces*perFace + columns - 1) / columns
	sheet := newRaster(image.Pt(columns, rows).Mul(thumbnailSide), s.Channels)
	planes.Fill(sheet.pixels, planes.NaN)
	for _, c := range s.cells(0) {
		face := newRaster(image.Pt(TileSide, TileSide), s.Channels)
		hasData, err := s.readOverview(c, face)
		if err != nil {
			return err
		}
		if !hasData {
			continue
		}
		for face.size.X > thumbnailSide<<order {
			face = face.halved()
		}
		for index := int(c.Index) * perFace; index < int(c.Index+1)*perFace; index++ {
			corner := image.Pt(index%columns, rows-1-index/columns).Mul(thumbnailSide)
			sheet.paste(image.Rect(0, 0, thumbnailSide, thumbnailSide).Add(corner), face, squareOf(int64(index), order, thumbnailSide))
		}
	}
	e := encoder{stretch: s.Stretch}
	return e.encode(sheet, nil, s.Formats, func(format tileformat.Format, content []byte) error {
		return files.WriteBytes(s.allskyPath(order, format), content)
	})
}
