package sky

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"math"
	"strings"

	"github.com/terasweep/terasweep/internal/ranks"
	"github.com/terasweep/terasweep/internal/sky/coadd"
	"github.com/terasweep/terasweep/internal/sky/frames"
	"github.com/terasweep/terasweep/internal/sky/manifest"
	"github.com/terasweep/terasweep/internal/sky/photometry"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/jobs"
	"github.com/terasweep/terasweep/reproject"
	"github.com/terasweep/terasweep/tiles"
	"github.com/terasweep/terasweep/toast"
)

// frame is what planning needs to know of one image.
type frame struct {
	Input, Index int // in the list of inputs, and among that one's images
	Part         string
	Scale        photometry.Scale
	Texture      frames.Texture
	Treatment    []string
	Untagged     bool
	Channels     int
	Depth        tiles.Depth
	Fallback     bool
	Footprint    reproject.Footprint
	Outline      []manifest.Position
	// Solid, Tiled and MeanGreen are those of a coadd.Frame.
	Solid     image.Rectangle
	Tiled     bool
	MeanGreen bool
	Factor    float32 `json:"-"` // to the catalogue's scale
}

// inspection is what is found in one input.
type inspection struct {
	Frames []frame
	// These are why it has none, if that need not be a fault.
	NotSky, Untagged, OtherFilter string
}

// inspectVersion changes with what an inspection holds.
const inspectVersion = 3

// catalogue is the usable images, in the order of their labels. Only rank 0 has its notes, and the inputs that are not sky.
type catalogue struct {
	pool    *frames.Pool
	frames  []frame
	skipped []manifest.Skipped
	key     string
	scale   photometry.Scale
	notes   []string
	// notSky are the inputs that are left out with no fault, and untagged the pictures that cannot be placed.
	notSky, untagged, otherFilter []manifest.Skipped
	// stack is nil unless the images are co-added.
	stack *coadd.Stack
}

func (c *catalogue) name(f frame) string { return c.pool.Inputs[f.Input].Name + f.Part }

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

// A scrutiny is how much of the inputs is read.
type scrutiny int

const (
	headersOnly  scrutiny = iota
	packedPixels          // those that could fail to decode
	allPixels             // which also shows whether any is blanked, for the keys of a stitch
)

// inspect finds the images among the inputs, and where they lie.
func inspect(ctx context.Context, run *jobs.Run, wanted request, inputs *frames.Pool, o StitchOptions, depth scrutiny) (*catalogue, error) {
	c := &catalogue{pool: inputs}
	summary, err := run.Sweep(ctx, jobs.Phase{
		Name: "inspect", Key: jobs.Key(o.Planet, inspectVersion),
		List: func(_ context.Context, q *jobs.Queue) error {
			for _, input := range inputs.Inputs {
				q.Add(jobs.Task{Name: input.Name, Key: input.Key, Inputs: jobs.Files(input.Files...)})
			}
			return nil
		},
		Run: func(_ context.Context, w *jobs.Work) ([]byte, error) {
			if err := inputs.Locate([]int{w.Index}, w); err != nil {
				return nil, err
			}
			found, err := inspectInput(inputs, w.Index, depth)
			switch {
			case errors.Is(err, frames.ErrNotSky):
				found.NotSky = err.Error()
			case errors.Is(err, frames.ErrUntagged):
				found.Untagged = err.Error()
			case errors.Is(err, frames.ErrOtherFilter):
				found.OtherFilter = err.Error()
			case err != nil:
				return nil, frames.Blame(err)
			}
			return json.Marshal(found)
		},
		Merge: c.add,
	})
	if err != nil {
		return nil, err
	}
	c.key = summary.Key
	type findings struct {
		Frames  []frame
		Skipped []manifest.Skipped
		Scale   photometry.Scale
	}
	found, err := ranks.Once(run.World(), func() (findings, error) {
		c.keepOnlySky(wanted)
		if len(c.skipped) > 0 && (!o.SkipBad || len(c.frames) == 0) {
			return findings{}, c.refusal()
		}
		err := c.calibrate()
		return findings{c.frames, c.skipped, c.scale}, exit.With(exit.BadInput, err)
	})
	c.frames, c.skipped, c.scale = found.Frames, found.Skipped, found.Scale
	return c, err
}

func (c *catalogue) add(r jobs.Result) error {
	because := func(cause string) manifest.Skipped {
		return manifest.Skipped{Name: r.Name, Cause: strings.TrimPrefix(cause, r.Name+": ")}
	}
	if r.Err != nil {
		c.skipped = append(c.skipped, because(r.Err.Error()))
		return nil
	}
	var found inspection
	err := json.Unmarshal(r.Data, &found)
	if found.NotSky != "" {
		c.notSky = append(c.notSky, because(found.NotSky))
	}
	if found.Untagged != "" {
		c.untagged = append(c.untagged, because(found.Untagged))
	}
	if found.OtherFilter != "" {
		c.otherFilter = append(c.otherFilter, because(found.OtherFilter))
	}
	for _, f := range found.Frames {
		f.Input = r.Index
		c.frames = append(c.frames, f)
	}
	return err
}

func (c *catalogue) refusal() error {
	text := manifest.ListSkipped(c.skipped)
	if len(c.skipped) > 1 {
		text = fmt.Sprintf("%d of %d inputs cannot be used:\n  %s", len(c.skipped), len(c.pool.Inputs), text)
	}
	if len(c.frames) > 0 {
		text += "\nPass --skip-bad to go on without " + map[bool]string{true: "it.", false: "them."}[len(c.skipped) == 1]
	}
	return exit.BadInputf("%s", text)
}

func inspectInput(inputs *frames.Pool, input int, depth scrutiny) (found inspection, err error) {
	file, release, err := inputs.Acquire(input)
	if err != nil {
		return found, err
	}
	defer release()
	if err := file.CheckComplete(); err != nil {
		return found, err
	}
	for i, m := range file.Images {
		m.Unverified = m.Unverified && (depth == allPixels || depth == packedPixels && !m.Plain)
		solid, err := m.Verify()
		if errors.Is(err, frames.ErrBlank) {
			continue // such as a dead chip of a mosaic camera
		} else if err != nil {
			return found, err
		}
		f := frame{Index: i, Part: m.Part, Scale: m.Scale, Treatment: m.Treatment(), Untagged: m.Untagged,
			Channels: m.Channels(), Depth: m.Depth, Fallback: m.Fallback, Solid: solid, Tiled: m.Tiled, MeanGreen: m.RedAndBlue != nil}
		if f.Footprint, err = reproject.Measure(m.Image); err != nil {
			return found, err
		}
		f.Outline = outline(m, f.Footprint)
		if depth != headersOnly {
			if f.Texture, err = m.Texture(); err != nil {
				return found, err
			}
		}
		found.Frames = append(found.Frames, f)
	}
	if len(found.Frames) == 0 {
		return found, frames.ErrBlank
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
