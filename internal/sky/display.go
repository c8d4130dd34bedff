package sky

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/terasweep/terasweep/internal/ranks"
	"github.com/terasweep/terasweep/internal/sky/hips"
	"github.com/terasweep/terasweep/internal/sky/manifest"
	"github.com/terasweep/terasweep/internal/sky/stitched"
	"github.com/terasweep/terasweep/internal/sky/tileformat"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/tiles"
	"github.com/terasweep/terasweep/toast"
)

// PyramidOptions say which pyramids to write, and how linear values become grey levels. Empty fields are the defaults.
type PyramidOptions struct {
	Pyramids   []string // toast and hips
	Tiles      []string // png, jpeg and fits
	Stretch    string
	Range      string   // LO,HI, three such pairs, or eachChannel
	Properties []string // KEYWORD=VALUE, for a HiPS
}

// eachChannel as a range gives each channel its own percentiles.
const eachChannel = "channels"

// A display is the checked PyramidOptions. A pyramid with no formats is not written.
type display struct {
	toast, hips tileformat.List
	properties  hips.Properties
	curve       string    // "" to choose from the data
	limits      []float64 // likewise nil
	eachChannel bool
}

// display checks the options. A pyramid that the folder already has is kept up to date though they leave it out, so that
// it is neither lost nor left showing an earlier sky. If asBefore is set, the folder's pyramids are also the defaults.
func (o PyramidOptions) display(job Job, asBefore bool) (d display, err error) {
	earlier, _ := ranks.Once(job.World, func() (pyramids, error) { return pyramidsIn(stitched.Folder(job.Dir)), nil })
	defaults := pyramids{}
	if asBefore {
		defaults = earlier
	}
	if err = cmp.Or(d.setPyramids(o, defaults), d.setStretch(o)); err != nil {
		return d, exit.Shared(exit.With(exit.BadInput, err))
	}
	if d.toast == nil {
		d.toast = earlier.TOAST
	}
	if d.hips == nil {
		d.hips = earlier.HiPS
		d.properties = earlier.Properties
	}
	return d, nil
}

// pyramids are those that earlier runs left in a folder.
type pyramids struct {
	TOAST, HiPS tileformat.List
	Properties  hips.Properties
}

// kinds is toast if there is no pyramid.
func (p pyramids) kinds() []string {
	switch {
	case p.HiPS == nil:
		return []string{"toast"}
	case p.TOAST == nil:
		return []string{"hips"}
	}
	return []string{"toast", "hips"}
}

func pyramidsIn(folder stitched.Folder) (found pyramids) {
	all, given, err := hips.ReadProperties(folder.Path(manifest.HiPSName))
	if err == nil && all.AreOurs() {
		found.HiPS, _ = tileformat.Parse(strings.Fields(all.Value("hips_tile_format"))) // one that was edited is left alone
		found.Properties = given
	}
	for _, format := range []tileformat.Format{tileformat.PNG, tileformat.JPEG} {
		pyramid := tiles.Pyramid{Dir: folder.Path(manifest.PyramidName), Extension: format.Extension()}
		if _, err := os.Stat(pyramid.TilePath(toast.Tile{})); err == nil {
			found.TOAST = append(found.TOAST, format)
		}
	}
	return found
}

func (d *display) setPyramids(o PyramidOptions, defaults pyramids) error {
	formats, err := tileformat.Parse(o.Tiles)
	if err != nil {
		return fmt.Errorf("--tiles: %w", err)
	}
	formatsOr := func(fallback tileformat.List) tileformat.List {
		switch {
		case len(formats) > 0:
			return formats
		case len(fallback) > 0:
			return fallback
		}
		return tileformat.List{tileformat.PNG}
	}
	if len(o.Pyramids) == 0 {
		o.Pyramids = defaults.kinds()
	}
	for _, name := range o.Pyramids {
		switch strings.ToLower(strings.TrimSpace(name)) {
		case "toast":
			d.toast = formatsOr(defaults.TOAST).Pictures()
		case "hips":
			d.hips = formatsOr(defaults.HiPS)
		default:
			return fmt.Errorf("--pyramid: no kind of pyramid is called %q; choose toast, hips or toast,hips", name)
		}
	}
	switch {
	case d.hips == nil && formats.Has(tileformat.FITS):
		return errors.New("--tiles fits: only a HiPS has FITS tiles; add --pyramid hips or --pyramid toast,hips")
	case d.toast != nil && len(d.toast) == 0:
		return errors.New("--tiles fits: TOAST needs pictures too; give --tiles png,fits, or --pyramid hips")
	case d.hips == nil && len(o.Properties) > 0:
		return errors.New("--property: only a HiPS has properties; add --pyramid hips or --pyramid toast,hips")
	}
	given, err := hips.ParseGiven(o.Properties)
	kept := slices.DeleteFunc(slices.Clone(defaults.Properties), func(pair [2]string) bool { return given.Value(pair[0]) != "" })
	d.properties = slices.Concat(kept, given)
	return err
}

func (d *display) setStretch(o PyramidOptions) error {
	d.curve = strings.ToLower(o.Stretch)
	d.eachChannel = o.Range == eachChannel
	if o.Range == "" || d.eachChannel {
		return tiles.CheckStretch(cmp.Or(d.curve, "linear"), 0, 1)
	}
	for text := range strings.SplitSeq(o.Range, ",") {
		limit, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
		if count := strings.Count(o.Range, ",") + 1; err != nil || count != 2 && count != 6 {
			return fmt.Errorf("--range %s: give two numbers, as in 150,400; for colour, also six, or the word %s", o.Range, eachChannel)
		}
		d.limits = append(d.limits, limit)
	}
	return tiles.CheckStretch(cmp.Or(d.curve, "linear"), d.limits...)
}

// suits refuses what cannot be made of a sky. It is known before any pixel is stitched.
func (d display) suits(store tiles.Store) (err error) {
	switch {
	case d.hips != nil && store.Array.Grid.Planet:
		err = errors.New("--pyramid hips: only a sky can be a HiPS, and this is a planet; use --pyramid toast")
	case d.hips.Has(tileformat.FITS) && store.Channels > 1:
		err = errors.New("--tiles fits: a HiPS has no linear tiles in colour; give --tiles png or jpeg, or make a HiPS of each band")
	case store.Channels == 1 && (len(d.limits) > 2 || strings.Contains(d.curve, ",")):
		err = errors.New("this sky is grey; give one --stretch, and one LO,HI as --range")
	}
	return exit.Shared(exit.With(exit.BadInput, err))
}

// A look is how values become grey levels; see tiles.NewStretch.
type look struct {
	Curve  string
	Limits []float64
}

// lookOf takes from the data what the options leave open. The constants are the sources' offsets.
func (d display) lookOf(r *stitched.Record, constants [][]float32) look {
	curve, shared := r.DefaultStretch(constants)
	l := look{cmp.Or(d.curve, curve), d.limits}
	switch {
	case d.limits != nil:
	case d.eachChannel:
		for channel := range constants {
			own := r.Samples.ChannelRange(constants, channel)
			l.Limits = slices.Concat(l.Limits, own[:])
		}
	default:
		l.Limits = shared[:]
	}
	return l
}

// makesPyramid is false of a command that ends before that stage.
func (d display) makesPyramid() bool { return d.toast != nil || d.hips != nil }
