package survey

import (
	"context"
	"fmt"
	"image"
	"os"
	"path/filepath"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/format/dss"
	"github.com/terasweep/terasweep/internal/format/fits"
	"github.com/terasweep/terasweep/internal/user/table"
	"github.com/terasweep/terasweep/jobs"
)

const (
	blockSide = 1024

	// rawScale times the noise is the quantisation of raw tiles. It compresses about as the real survey is.
	rawScale = 4
)

var buffers = sync.Pool{New: func() any { return new([]float32) }}

// eachWindow calls do on several threads, with room for three planes of the window.
func eachWindow(ctx context.Context, threads int, windows []image.Rectangle, do func(window image.Rectangle, planes [3][]float32) error) error {
	var group errgroup.Group
	group.SetLimit(threads)
	for _, window := range windows {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			buffer, n := buffers.Get().(*[]float32), window.Dx()*window.Dy()
			defer buffers.Put(buffer)
			if len(*buffer) < 3*n {
				*buffer = make([]float32, 3*n)
			}
			return do(window, [3][]float32{(*buffer)[:n], (*buffer)[n : 2*n], (*buffer)[2*n : 3*n]})
		})
	}
	return group.Wait()
}

// writeImage writes a 16-bit FITS file from what fill puts in the first planes of each block.
func writeImage(ctx context.Context, w *jobs.Work, s *Solution, planes int, cards []string, fill func(image.Rectangle, [3][]float32)) error {
	var blocks []image.Rectangle
	for y := 0; y < s.Height; y += blockSide {
		for x := 0; x < s.Width; x += blockSide {
			blocks = append(blocks, image.Rect(x, y, min(x+blockSide, s.Width), min(y+blockSide, s.Height)))
		}
	}
	return files.Write(w.Outputs[0], func(file *os.File) error {
		writer, err := fits.NewWriter(file, fits.Shape{Width: s.Width, Height: s.Height, Planes: planes, Bitpix: 16}, cards)
		if err != nil {
			return err
		}
		return eachWindow(ctx, w.Threads, blocks, func(block image.Rectangle, pixels [3][]float32) error {
			fill(block, pixels)
			return writer.WriteRect(block, pixels[0][:planes*len(pixels[0])])
		})
	})
}

func (p *Plate) cards() []string {
	return append([]string{
		fits.Card("ORIGIN", "terasweep synth sky"),
		fits.Card("TELESCOP", "Synthetic "+p.Telescope),
		fits.Card("REGION", p.Name),
		fits.Card("FILTER", p.Band.String()),
	}, p.Solution.cards()...)
}

func (s *Survey) writeFITS(ctx context.Context, w *jobs.Work, p *Plate) error {
	return writeImage(ctx, w, &p.Solution, 1, p.cards(), func(block image.Rectangle, planes [3][]float32) {
		p.Expose(s.Sky, block, planes[0])
	})
}

func (s *Survey) writeRaw(ctx context.Context, w *jobs.Work, p *Plate) error {
	writer := dss.NewWriter(filepath.Join(w.Outputs[0], p.Name+".hhh"), p.Solution.Width, p.Solution.Height, int(rawScale*CountsPerGrey*s.Noise))
	err := eachWindow(ctx, w.Threads, writer.Tiles(), func(tile image.Rectangle, planes [3][]float32) error {
		p.Expose(s.Sky, tile, planes[0])
		counts := make([]int32, len(planes[0]))
		for i, value := range planes[0] {
			counts[i] = int32(value)
		}
		return writer.WriteTile(tile, counts)
	})
	if err != nil {
		return err
	}
	return writer.Finish(p.cards())
}

// writeTrueSky writes an RGB cube on the grid of the field's colour image.
func (s *Survey) writeTrueSky(ctx context.Context, w *jobs.Work, field Field) error {
	solution := &NewPlate(s.Seed, field, field.first(), s.PlateWidth, s.Faults).Solution
	return writeImage(ctx, w, solution, 3, solution.cards(), func(block image.Rectangle, planes [3][]float32) {
		red, green, blue := planes[0], planes[1], planes[2]
		s.Sky.Render(solution, Red, block, red)
		s.Sky.Render(solution, Blue, block, blue)
		for i := range green {
			red[i], blue[i] = CountsPerGrey*red[i], CountsPerGrey*blue[i]
			green[i] = (red[i] + blue[i]) / 2
		}
	})
}

func (s *Survey) writeFlats(dir string) error {
	const side = 64
	written := map[string]bool{}
	for _, p := range s.Plates {
		path := filepath.Join(dir, "truth", "flats", fmt.Sprintf("%s-%s.fits", p.Telescope, p.Band))
		if written[path] {
			continue
		}
		written[path] = true
		pixels := make([]float32, side*side)
		for i := range pixels {
			pixels[i] = p.Vignetting.At((float32(i%side)+0.5)/side, (float32(i/side)+0.5)/side)
		}
		err := files.Write(path, func(file *os.File) error {
			writer, err := fits.NewWriter(file, fits.Shape{Width: side, Height: side, Planes: 1, Bitpix: -32}, nil)
			if err != nil {
				return err
			}
			return writer.WriteRect(image.Rect(0, 0, side, side), pixels)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Survey) writeFaults(dir string) error {
	return files.Write(filepath.Join(dir, "truth", "faults.csv"), func(file *os.File) error {
		t := table.NewWriter(file, "plate", "band", "group", "ra_deg", "dec_deg", "gain", "glow", "noise", "saturation")
		for _, p := range s.Plates {
			row := []string{p.Name, p.Band.String(), p.Telescope}
			for _, value := range []float64{p.Solution.ra, p.Solution.dec, p.Gain, CountsPerGrey * p.Glow, CountsPerGrey * p.Noise, CountsPerGrey * p.Saturation} {
				row = append(row, fmt.Sprintf("%.5f", value))
			}
			t.Row(row...)
		}
		return t.Flush()
	})
}

func (s *Survey) writeList(dir string) error {
	return files.Write(filepath.Join(dir, "plates.csv"), func(file *os.File) error {
		t := table.NewWriter(file, "red", "blue", "group")
		for _, field := range s.Fields {
			var paths [2]string
			for band, pointing := range field.Plates {
				if pointing.Name != "" {
					paths[band] = s.platePath(pointing.Name, Band(band))
				}
			}
			t.Row(paths[Red], paths[Blue], field.Telescope)
		}
		return t.Flush()
	})
}
