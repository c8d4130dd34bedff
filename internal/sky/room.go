package sky

import (
	"math"
	"os"
	"path/filepath"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/ranks"
	"github.com/terasweep/terasweep/internal/sky/plates"
	"github.com/terasweep/terasweep/internal/sky/stitched"
	"github.com/terasweep/terasweep/internal/sky/tileformat"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/internal/user/say"
	"github.com/terasweep/terasweep/jobs"
	"github.com/terasweep/terasweep/toast"
)

// A room refuses a run that cannot fit its disk, before the work that would fill it. Only where the worst case
// does not fit are samples run for a closer figure.
type room struct {
	job     Job
	run     *jobs.Run
	predict func(*estimate) error
	// read are the folders in the job's that the run only reads, and so cannot use the space of.
	read    []string
	sampled bool
}

// estimateError is how far too high an estimate from samples may be. Within it, a run is given its chance.
const estimateError = 0.15

// worstBytes bounds what a pixel of the finest level takes in a store of floats, in the overview, and in
// each format of a pyramid with its upper levels. A HiPS may have four times the pixels.
func (r *room) worstBytes() float64 {
	const stored, eachFormat = 13, 6
	d := r.job.display
	return stored + eachFormat*float64(len(d.toast)+4*len(d.hips))
}

// checkSurvey needs only the plates' headers. It is collective.
func (r *room) checkSurvey(survey *plates.Survey, level int) error {
	area, angle := survey.Extent()
	if angle /= 2; level != AutoLevel {
		angle = toast.Grid{Level: level}.PixelAngle()
	}
	return r.check(min(area, 4*math.Pi) / (angle * angle))
}

// checkPlan is collective.
func (r *room) checkPlan(p *plan) error {
	finer := max(p.FullLevel-p.Store.Array.Grid.Level, 0)
	return r.check(math.Ldexp(p.Pixels, 2*finer))
}

// checkStitch is for the stages after a finished one. It is collective.
func (r *room) checkStitch(record *stitched.Record) error {
	r.read = []string{record.Folder.StoreDir(), record.Folder.EdgesDir()}
	finer := max(record.FullLevel-record.Grid().Level, 0)
	return r.check(math.Ldexp(float64(record.Cover.Count(toast.Tile{}))*toast.TileSize*toast.TileSize, 2*finer))
}

func (r *room) check(pixels float64) error {
	disk, err := files.DiskOf(r.job.Dir)
	tight := err == nil && disk.Size > 0 && pixels*r.worstBytes() > float64(disk.Free)
	if r.sampled || !ranks.Broadcast(r.job.World, tight) {
		return nil
	}
	r.sampled = true
	used := r.bytesIn(r.job.Dir) // which this run keeps or replaces
	for _, dir := range r.read {
		used -= r.bytesIn(dir)
	}
	return ranks.Do(r.job.World, func() error {
		e, err := rehearse(r.job, r.predict)
		// Samples fail where rank 0 lacks inputs, or on bad ones, which the run itself reports.
		if err != nil || e.disk() <= disk.Free+used {
			return nil //nolint:nilerr // as said
		}
		if float64(e.disk())*(1-estimateError) <= float64(disk.Free+used) {
			r.run.Warnf("%s: the run may take %s, and its disk has room for %s; if it stops, make room and run it again",
				r.job.Dir, say.Bytes(e.disk()), say.Bytes(disk.Free+used))
			return nil
		}
		return exit.BadInputf("%s: the run would take about %s, and its disk has room for %s; choose another disk%s",
			r.job.Dir, say.Bytes(e.disk()), say.Bytes(disk.Free+used), r.savings(e))
	})
}

func (r *room) savings(e *estimate) (text string) {
	if e.stitch != nil {
		text += " or a lower --level"
	}
	if r.job.display.toast.Has(tileformat.PNG) || r.job.display.hips.Has(tileformat.PNG) {
		text += ", or pass --tiles jpeg"
	}
	if e.stitch != nil && e.stitch.keep && r.job.display.makesPyramid() {
		text += ", or --store none"
	}
	return text
}

// bytesIn gives rank 0 the size of what earlier runs have written in a folder. It is collective.
func (r *room) bytesIn(dir string) int64 {
	var total int64
	const rowDepth = 3 // of a pyramid
	root := filepath.Clean(dir)
	_ = r.run.EachFolder(root, rowDepth, func(folder string) error { // which cannot fail
		total += bytesUnder(folder, math.MaxInt)
		return nil
	})
	if r.job.World.Rank() == 0 {
		total += bytesUnder(root, rowDepth)
	}
	var sum int64
	for _, part := range ranks.Gather(r.job.World, total) {
		sum += part
	}
	return sum
}

// bytesUnder adds up the files that lie less than depth folders below dir.
func bytesUnder(dir string, depth int) (total int64) {
	entries, _ := os.ReadDir(dir) // a folder that is missing holds nothing
	for _, entry := range entries {
		if !entry.IsDir() {
			if info, err := entry.Info(); err == nil {
				total += info.Size()
			}
		} else if depth > 1 {
			total += bytesUnder(filepath.Join(dir, entry.Name()), depth-1)
		}
	}
	return total
}
