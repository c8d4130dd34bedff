package plates

import (
	"context"
	"image"
	"io"
	"os"
	"path/filepath"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/format/fastpng"
	"github.com/terasweep/terasweep/internal/format/picture"
	"github.com/terasweep/terasweep/internal/planes"
	"github.com/terasweep/terasweep/internal/sky/frames"
	"github.com/terasweep/terasweep/jobs"
	"github.com/terasweep/terasweep/reproject"
	"github.com/terasweep/terasweep/tiles"
	"github.com/terasweep/terasweep/toast"
)

// A Look is how linear values become grey levels; see tiles.NewStretch.
type Look struct {
	Curve  string
	Lo, Hi float64
}

// Look suits the whole survey: from just under its dark sky to its brightest stars. Plates that
// saturate have had their highlights compressed by the emulsion, and are shown linearly.
func (s *Survey) Look() Look {
	lo := quantile(each(s.plates, func(p *plate) float32 { return p.Gain*(p.darkSky()-3*p.Noise) + p.Offset }), 0.05)
	look := Look{Curve: "linear", Lo: float64(lo), Hi: float64(s.plates[0].White)}
	if s.plates[0].White == infinity {
		look.Hi = float64(median(each(s.plates, func(p *plate) float32 { return p.Gain*p.Top + p.Offset })))
		if saturatedPlates(s.plates) == nil {
			look.Curve = "asinh"
		}
	}
	if !(look.Hi > look.Lo) {
		look.Hi = look.Lo + 1
	}
	return look
}

// PictureFolder is where WritePictures writes, in the run's folder.
const PictureFolder = "color"

// WritePictures writes each field as a PNG with AVM tags, and returns how many there are. It is collective.
func (s *Survey) WritePictures(ctx context.Context, look Look) (int, error) {
	stretch, err := tiles.NewStretch(look.Curve, look.Lo, look.Hi)
	if err != nil {
		return 0, err
	}
	inputs, largest := s.Colours.Inputs(s.opener), 0
	for _, f := range s.Colours.Fields {
		largest = max(largest, f.Plates[f.Finest].Width*f.Plates[f.Finest].Height)
	}
	paths := each(inputs, func(input frames.Input) string { return filepath.Join(s.run.Dir(), PictureFolder, input.Name+".png") })
	_, err = s.run.Sweep(ctx, jobs.Phase{
		Name: "color", Key: jobs.Key(look.key()), ThreadsPerTask: s.threadsFor(largest), FailFast: true,
		List: func(_ context.Context, q *jobs.Queue) error {
			for i, input := range inputs {
				q.Add(jobs.Task{Name: input.Name, Key: input.Key, Inputs: jobs.Files(input.Files...), Outputs: paths[i : i+1]})
			}
			return nil
		},
		Run: func(ctx context.Context, w *jobs.Work) ([]byte, error) {
			if err := frames.FetchTiles(w); err != nil {
				return nil, err
			}
			file, err := inputs[w.Index].Open(w.Inputs)
			if err != nil {
				return nil, err
			}
			defer file.Close()
			return nil, files.Write(w.Outputs[0], func(out *os.File) error {
				return writePicture(ctx, out, file.Images[0], stretch, w.Threads)
			})
		},
	})
	if err == nil {
		err = s.prune(PictureFolder)
	}
	return len(paths), err
}

const (
	bandRows  = 256 // held in memory at once
	stripRows = 32  // compressed by one thread
)

// pictureWindow fits a core's cache.
var pictureWindow = image.Pt(512, 64)

// writePicture streams an image to a PNG, top row first. No-data is black.
func writePicture(ctx context.Context, out io.Writer, m frames.Image, stretch *tiles.Stretch, threads int) error {
	width, height := m.Size()
	shape, rowBytes := fastpng.Shape{Width: width, Height: height, Channels: 3}, 3*width
	rowOf := func(y int) int { return y }
	if m.Header != nil { // FITS rows run upwards
		rowOf = func(y int) int { return height - 1 - y }
	}
	position, _ := picture.FitTAN(width, height, func(x, y float64) (ra, dec float64) {
		if m.Header != nil {
			y = float64(height-1) - y
		}
		var direction [1]toast.Vec
		m.ToSky([]reproject.Point{{X: x, Y: y}}, direction[:])
		return direction[0].LonLat()
	})
	var stream fastpng.Stream
	data := stream.Start(nil, shape, position.PNGChunk())

	rows, above := make([]byte, min(bandRows, height)*rowBytes), []byte(nil)
	compressors, strips := make([]fastpng.Compressor, bandRows/stripRows), make([]fastpng.Strip, bandRows/stripRows)
	for top := 0; top < height; top += bandRows {
		count := min(bandRows, height-top)
		band := image.Rect(0, min(rowOf(top), rowOf(top+count-1)), width, max(rowOf(top), rowOf(top+count-1))+1)
		// A task takes a whole column of the band, so that threads decode different raw tiles.
		err := inParallel(ctx, threads, cut(band, image.Pt(pictureWindow.X, height)), func(column image.Rectangle) error {
			for _, window := range cut(column, pictureWindow) {
				rgb := func(y int) []byte { return rows[(rowOf(y)-top)*rowBytes+3*window.Min.X:][:3*window.Dx()] }
				if err := paint(m, window, stretch, rgb); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
		parts := cut(image.Rect(0, 0, 1, count), image.Pt(1, stripRows))
		err = inParallel(ctx, threads, parts, func(part image.Rectangle) error {
			i, before := part.Min.Y/stripRows, above
			if i > 0 {
				before = rows[(part.Min.Y-1)*rowBytes:][:rowBytes]
			}
			strips[i] = compressors[i].Compress(shape, rows[part.Min.Y*rowBytes:part.Max.Y*rowBytes], before)
			return nil
		})
		if err != nil {
			return err
		}
		above = append(above[:0], rows[(count-1)*rowBytes:][:rowBytes]...)
		for _, strip := range strips[:len(parts)] {
			data = stream.Add(data, strip)
			if _, err := out.Write(data); err != nil {
				return err
			}
			data = data[:0]
		}
	}
	_, err := out.Write(stream.Finish(data))
	return err
}

// paint stretches a window of a colour image into the rows that rgb gives.
func paint(m reproject.Raster, window image.Rectangle, stretch *tiles.Stretch, rgb func(y int) []byte) error {
	width, n := window.Dx(), window.Dx()*window.Dy()
	pixels, release := borrow(3 * n)
	defer release()
	if err := m.ReadRect(window, pixels); err != nil {
		return err
	}
	grey := make([]uint8, 3*width)
	for y := range window.Dy() {
		for b := range 3 {
			stretch.Apply(grey[b*width:][:width], pixels[b*n+y*width:][:width])
		}
		planes.ToRGB(rgb(window.Min.Y+y), grey[:width], grey[width:2*width], grey[2*width:])
	}
	return nil
}

// CacheThreads, given to frames.NewOpener, makes room for the rows of raw tiles that a band of a
// full-size picture crosses on both plates. Threads share them, so more threads need no more.
const CacheThreads = 8
