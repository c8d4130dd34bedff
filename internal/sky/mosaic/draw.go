package mosaic

import (
	"cmp"
	"context"
	"fmt"
	"image"
	"math"
	"os"
	"sync"

	"github.com/terasweep/terasweep/internal/planes"
	"github.com/terasweep/terasweep/internal/ranks"
	"github.com/terasweep/terasweep/jobs"
	"github.com/terasweep/terasweep/reproject"
)

// squaresAcross is the most squares in a block, whose rows are then long enough to be written one by one.
const squaresAcross = 16

// A drawing is the mosaic cut into blocks, each of which is a task.
type drawing struct {
	*Mosaic
	mosaic *reproject.Mosaic
	blocks []image.Rectangle
}

type worker struct {
	renderer *reproject.Renderer
	block    reproject.Block
}

func (m *Mosaic) newDrawing(threads int) *drawing {
	d := &drawing{Mosaic: m, mosaic: m.Stack.Mosaic(m.Pool, m.Grid.PixelAngle, threads)}
	side, whole := d.mosaic.BlockSide(), image.Rectangle{Max: m.Grid.Size}
	for y := 0; y < whole.Dy(); y += side {
		for x := 0; x < whole.Dx(); x += squaresAcross * side {
			d.blocks = append(d.blocks, image.Rect(x, y, x+squaresAcross*side, y+side).Intersect(whole))
		}
	}
	return d
}

func (d *drawing) newWorker() *worker { return &worker{renderer: d.mosaic.NewRenderer()} }

// draw fills the draft. Its blocks lie apart, so all ranks write to it at once.
func (d *drawing) draw(ctx context.Context, run *jobs.Run, key string) (summary, error) {
	found := newSummary(d.Grid.Size)
	path, err := d.openDraft(run, key)
	if err != nil {
		return found, err
	}
	workers := sync.Pool{New: func() any { return d.newWorker() }}
	_, err = run.Sweep(ctx, jobs.Phase{
		Name: "draw", Key: jobs.Key(key, path), FailFast: true,
		List: func(_ context.Context, q *jobs.Queue) error {
			for i, block := range d.blocks {
				task := d.Stack.Task(fmt.Sprintf("row %d, column %d", block.Min.Y, block.Min.X), d.Pool, d.mosaic.Touching(d.Grid.Projection, block))
				task.Group = 1 + i*run.World().Size()/len(d.blocks)
				q.Add(task)
			}
			return nil
		},
		Run: func(_ context.Context, work *jobs.Work) ([]byte, error) {
			w, block := workers.Get().(*worker), d.blocks[work.Index]
			defer workers.Put(w)
			if err := d.Pool.Locate(d.Stack.InputsOf(d.mosaic.Touching(d.Grid.Projection, block)), work); err != nil {
				return nil, err
			}
			err := w.renderer.DrawBlock(d.Grid.Projection, block, &w.block)
			tally := w.renderer.TakeTally()
			if err != nil {
				return nil, err
			}
			d.toUnit(&w.block)
			work.Sync(path)
			return ranks.Encode(blockSummary{tally, thumbnailOf(&w.block, d.Grid.Size)}), d.writeBlock(path, &w.block)
		},
		Merge: found.add,
	})
	found.Key, found.draft = key, path
	return found, err
}

// toUnit brings a block to the file's scale, and its weights to inverse variances.
func (d *drawing) toUnit(b *reproject.Block) {
	planes.Scale(b.Pixels, float32(d.factor))
	perSigma := float32(math.Ldexp(1/(d.Stack.Sigma*d.factor), -d.weightExponent()/2))
	planes.Scale(b.Weights, perSigma)
	planes.Scale(b.Weights, perSigma)
	for i := planes.FirstAbove(b.Weights, math.MaxFloat32); i < len(b.Weights); i++ {
		b.Weights[i] = min(b.Weights[i], math.MaxFloat32)
	}
	if areas := d.Grid.RelativeAreas(b.Area, d.scale); areas != nil {
		for i := range b.Pixels {
			b.Pixels[i] *= areas[i%len(areas)]
		}
		for i, area := range areas {
			b.Weights[i] /= area
		}
	}
}

// writeBlock closes the file again, which makes the block visible on other nodes.
func (d *drawing) writeBlock(path string, b *reproject.Block) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return d.cannotWrite(err)
	}
	values, weights := d.layout()
	weightWriter := weights.In(file)
	weightWriter.Exponent = d.weightExponent()
	return d.cannotWrite(cmp.Or(values.In(file).WriteRect(b.Area, b.Pixels), weightWriter.WriteRect(b.Area, b.Weights), file.Close()))
}
