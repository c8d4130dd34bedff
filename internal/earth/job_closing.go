package earth

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/terasweep/terasweep/internal/earth/collect"
	"github.com/terasweep/terasweep/internal/earth/granule"
	"github.com/terasweep/terasweep/internal/earth/jobfile"
	"github.com/terasweep/terasweep/internal/earth/regrid"
	"github.com/terasweep/terasweep/jobs"
)

// collectClosing adds the granules that are kept under the day after the last, if the product's steps
// are stamped at their ends. The step that closes the last day is then among them, as ERA5's 00:00 is.
func (p *pipeline) collectClosing(ctx context.Context, q *jobs.Queue, f *feed) error {
	next, differs := p.search().Next(f.Source)
	if !differs {
		return nil
	}
	if late, err := f.isStampedLate(ctx, q); err != nil || !late {
		return err
	}
	found, err := p.lookUp(ctx, next, f.Product, "index-next.json")
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, collect.ErrNoIndex):
		p.run.Warnf("%s: the granules of %s, which close the last day, have not been looked up; run the collect stage again", f.Name, next.First)
	case err != nil:
		p.run.Warnf("%s: looking for the step that closes the last day: %v", f.Name, err)
		if collect.MayPass(err) {
			f.searchFailure, f.leftOpen = fmt.Errorf("the search of %s failed: %w", next.First, err), true
		}
	}
	for _, g := range found {
		if !slices.ContainsFunc(f.arrivals, func(a *arrival) bool { return a.Name == g.Name }) {
			p.admit(q, f.add(g), nil)
		}
	}
	return nil
}

// closingPlan counts what collectClosing may add. Only a granule's content can tell whether it will.
func (p *pipeline) closingPlan(ctx context.Context, dir string, product *jobfile.Product, found []collect.Granule) string {
	next, differs := p.search().Next(product.Source)
	if !differs || !slices.ContainsFunc(found, mayClose) {
		return ""
	}
	further, err := next.Find(ctx, product.Source)
	if err != nil {
		return fmt.Sprintf("; the search of %s, which may close the last day, failed: %v", next.First, err)
	}
	further = slices.DeleteFunc(further, func(g collect.Granule) bool {
		return slices.ContainsFunc(found, func(known collect.Granule) bool { return known.Name == g.Name })
	})
	if len(further) == 0 {
		return ""
	}
	return fmt.Sprintf("; if its steps end at their stamps, then for %s also %s", next.First, toFetch(dir, product, further))
}

// isStampedLate waits for the surveys of the granules that may have a time axis, until one shows steps that end at their stamps.
func (f *feed) isStampedLate(ctx context.Context, q *jobs.Queue) (bool, error) {
	for _, a := range f.arrivals {
		if !mayClose(a.Granule) {
			continue
		}
		if !a.surveyed { // the collect stage, run alone, reads no more than it must
			a.addSurvey(q)
		}
		if err := a.await(ctx, q); err != nil {
			return false, err
		}
		late := func(v regrid.Finding) bool {
			return v.Timed && (a.survey.Days[0] < v.Start.Day() || v.Summed && v.SubDaily)
		}
		if a.survey != nil && slices.ContainsFunc(a.survey.Findings, late) {
			return true, nil
		}
	}
	return false, nil
}

// mayClose is false if the name shows a MODIS granule or a GeoTIFF, which have no steps.
func mayClose(g collect.Granule) bool {
	_, isMODIS := granule.ParseName(g.Name)
	return !isMODIS && !granule.IsNamedTIFF(g.Name)
}
