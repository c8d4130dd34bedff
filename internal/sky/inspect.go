package sky

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/terasweep/terasweep/internal/exit"
	"github.com/terasweep/terasweep/internal/sky/frames"
	"github.com/terasweep/terasweep/internal/sky/manifest"
	"github.com/terasweep/terasweep/jobs"
	"github.com/terasweep/terasweep/reproject"
	"github.com/terasweep/terasweep/tiles"
	"github.com/terasweep/terasweep/toast"
)

// frame is what planning needs to know of one image.
type frame struct {
	Input, Index int // in the list of inputs, and among that one's images
	Part, Unit   string
	Channels     int
	Depth        tiles.Depth
	Fallback     bool
	Footprint    reproject.Footprint
	Outline      []manifest.Position
}

// catalogue is the usable images, in the order of their labels. It is the same on every rank.
type catalogue struct {
	pool    *pool
	frames  []frame
	skipped []manifest.Skipped
	key     string
}

func (c *catalogue) name(f frame) string { return c.pool.inputs[f.Input].Name + f.Part }

func (f frame) pixels() float64 { return float64(f.Footprint.Width) * float64(f.Footprint.Height) }

func (c *catalogue) inputPixels() (total float64) {
	for _, f := range c.frames {
		total += f.pixels()
	}
	return total
}

func (c *catalogue) everySource() []int {
	all := make([]int, len(c.frames))
	for i := range all {
		all[i] = i
	}
	return all
}

// inspect reads every input's headers and, if it is thorough, decodes those that could be damaged within.
func inspect(ctx context.Context, run *jobs.Run, inputs *pool, o StitchOptions, thorough bool) (*catalogue, error) {
	c := &catalogue{pool: inputs}
	summary, err := run.Sweep(ctx, jobs.Phase{
		Name: "inspect", Key: jobs.Key(o.Planet), MergeEverywhere: true,
		List: func(_ context.Context, q *jobs.Queue) error {
			for _, input := range inputs.inputs {
				q.Add(jobs.Task{Name: input.Name, Key: input.Key, Inputs: jobs.Files(input.Files...)})
			}
			return nil
		},
		Run: func(_ context.Context, w *jobs.Work) ([]byte, error) {
			inputs.locate([]int{w.Index}, w.Inputs)
			found, err := inspectInput(inputs, w.Index, thorough)
			if err != nil {
				return nil, jobs.Permanent(err)
			}
			return json.Marshal(found)
		},
		Merge: c.add,
	})
	if err != nil {
		return nil, err
	}
	c.key = summary.Key
	if len(c.skipped) > 0 && (!o.SkipBad || len(c.frames) == 0) {
		return nil, exit.Shared(c.refusal())
	}
	return c, nil
}

func (c *catalogue) add(r jobs.Result) error {
	if r.Err != nil {
		c.skipped = append(c.skipped, manifest.Skipped{Name: r.Name, Cause: strings.TrimPrefix(r.Err.Error(), r.Name+": ")})
		return nil
	}
	var found []frame
	err := json.Unmarshal(r.Data, &found)
	for _, f := range found {
		f.Input = r.Index
		c.frames = append(c.frames, f)
	}
	return err
}

func (c *catalogue) refusal() error {
	text := manifest.ListSkipped(c.skipped)
	if len(c.skipped) > 1 {
		text = fmt.Sprintf("%d of %d inputs cannot be used:\n  %s", len(c.skipped), len(c.pool.inputs), text)
	}
	if len(c.frames) > 0 {
		text += "\nPass --skip-bad to go on without " + map[bool]string{true: "it.", false: "them."}[len(c.skipped) == 1]
	}
	return exit.BadInputf("%s", text)
}

func inspectInput(inputs *pool, input int, thorough bool) ([]frame, error) {
	file, release, err := inputs.acquire(input)
	if err != nil {
		return nil, err
	}
	defer release()
	var found []frame
	for i, m := range file.Images {
		m.Unverified = m.Unverified && thorough
		if err := m.Verify(); errors.Is(err, frames.ErrBlank) {
			continue // such as a dead chip of a mosaic camera
		} else if err != nil {
			return nil, err
		}
		footprint, err := reproject.Measure(m.Image)
		if err != nil {
			return nil, err
		}
		found = append(found, frame{Index: i, Part: m.Part, Unit: m.Header.Text("BUNIT"), Channels: m.Channels(),
			Depth: m.Depth, Fallback: m.Fallback, Footprint: footprint, Outline: outline(m, footprint)})
	}
	if len(found) == 0 {
		return nil, frames.ErrBlank
	}
	return found, nil
}

// outline follows the image's border, closely enough to be joined by great circles.
func outline(p reproject.Projection, f reproject.Footprint) []manifest.Position {
	if f.Wraps || f.OffSky {
		return nil
	}
	steps := 1 + int(f.Bound.Chord*16)
	w, h := float64(f.Width)-0.502, float64(f.Height)-0.502
	corners := []reproject.Point{{X: -0.498, Y: -0.498}, {X: w, Y: -0.498}, {X: w, Y: h}, {X: -0.498, Y: h}}
	var points []reproject.Point
	for i, from := range corners {
		to := corners[(i+1)%len(corners)]
		for step := range steps {
			t := float64(step) / float64(steps)
			points = append(points, reproject.Point{X: from.X + t*(to.X-from.X), Y: from.Y + t*(to.Y-from.Y)})
		}
	}
	sky := make([]toast.Vec, len(points))
	p.ToSky(points, sky)
	var positions []manifest.Position
	for _, v := range sky {
		if !math.IsNaN(v.X) {
			positions = append(positions, positionOf(v))
		}
	}
	return positions
}

// positionOf rounds to under a milliarcsecond, to keep files short.
func positionOf(v toast.Vec) manifest.Position {
	lon, lat := v.LonLat()
	return manifest.Position{math.Round(lon*1e7) / 1e7, math.Round(lat*1e7) / 1e7}
}
