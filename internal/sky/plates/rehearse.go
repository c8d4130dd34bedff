package plates

import (
	"cmp"
	"context"
	"os"
	"slices"
	"time"

	"github.com/terasweep/terasweep/internal/sky/frames"
	"github.com/terasweep/terasweep/internal/user/say"
	"github.com/terasweep/terasweep/jobs"
)

// Cost is what Prepare is expected to take, over all ranks.
type Cost struct {
	CPU    time.Duration
	Disk   int64
	Plates int
}

// Rehearse reads every header, but the pixels of only a few plates, in a run of one rank that will be
// thrown away. Its inputs leave out bad plates, and cost as much to draw as those of Prepare.
// cpuUsed is a clock of the process's CPU time.
func Rehearse(ctx context.Context, run *jobs.Run, list *List, opener *frames.Opener, cpuUsed func() time.Duration) (*Colours, Cost, error) {
	s, start := &Survey{run: run, list: list, opener: opener, skipBad: true}, cpuUsed()
	if err := s.inspect(ctx); err != nil {
		return nil, Cost{}, err
	}
	headers := cpuUsed() - start

	// The sample's plates pair up by position, since the table's rows name others too.
	sample, unpaired := *s, *list
	sample.list, unpaired.rows = &unpaired, nil
	for sample.plates = nil; len(sample.plates) == 0; {
		s.Skipped = sample.Skipped
		if err := s.dropBad(); err != nil {
			return nil, Cost{}, err
		}
		start, sample.listed = cpuUsed(), neighbourhood(s.plates)
		if err := cmp.Or(sample.dropBad(), sample.measure(ctx)); err != nil && len(sample.plates) > 0 {
			return nil, Cost{}, err
		}
	}
	if err := sample.makeFlats(ctx); err != nil {
		return nil, Cost{}, err
	}
	if err := cmp.Or(sample.even(ctx), s.dropBad()); err != nil {
		return nil, Cost{}, err
	}
	rest := float64(cpuUsed()-start) * pixelsOf(s.plates) / pixelsOf(sample.plates)

	like := sample.plates[0]
	for _, p := range s.plates {
		p.group, p.levels, p.White = like.group, like.levels, like.White
	}
	s.groups = sample.groups
	s.pair()
	var stored int64
	for _, p := range sample.plates {
		info, err := os.Stat(s.measurePath(p))
		if err != nil {
			return nil, Cost{}, err
		}
		stored += info.Size()
	}
	stored = stored * int64(len(s.plates)) / int64(len(sample.plates))
	return new(s.colours()), Cost{CPU: headers + time.Duration(rest), Disk: stored, Plates: len(s.plates)}, nil
}

// neighbourhood is the plates around a typical one, as many as take a second or so to measure.
func neighbourhood(plates []*plate) []*plate {
	const mostPlates, mostPixels = 200, 100e6
	middle, near := plates[len(plates)/2], slices.Clone(plates)
	slices.SortStableFunc(near, func(a, b *plate) int { return cmp.Compare(b.Centre.Dot(middle.Centre), a.Centre.Dot(middle.Centre)) })
	count := 1
	for count < min(len(near), mostPlates) && pixelsOf(near[:count+1]) < mostPixels {
		count++
	}
	return near[:count]
}

func pixelsOf(plates []*plate) (total float64) {
	for _, p := range plates {
		total += float64(p.Width) * float64(p.Height)
	}
	return total
}

// plan estimates, from the first plate that opens, what measuring the plates takes and what their pictures add.
func (l *List) plan(opener *frames.Opener, pictures bool) say.Plan {
	const measurementBytes, pictureBytes = 150 << 10, 2 // for a plate, and for a pixel
	disk, memory := int64(len(l.entries))*measurementBytes, int64(64<<20)
	for _, e := range l.entries {
		file, err := opener.Open(e.Path)
		if err != nil {
			continue
		}
		width, height := file.Images[0].Size()
		file.Close()
		if memory += min(8*int64(width)*int64(height), 640<<20); pictures {
			disk += int64(slices.Max(l.counts[:])) * int64(width) * int64(height) * pictureBytes
		}
		break
	}
	plan := say.Plan{Makes: "a flat field for each group", Reads: l.String(), Memory: "about " + say.Bytes(memory) + " for each rank", Disk: "at most about " + say.Bytes(disk)}
	if pictures {
		plan.Makes = "a PNG for each pair"
	}
	return plan
}
