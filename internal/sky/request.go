package sky

import (
	"errors"
	"maps"
	"path/filepath"

	"github.com/terasweep/terasweep/internal/sky/frames"
	"github.com/terasweep/terasweep/internal/sky/manifest"
	"github.com/terasweep/terasweep/internal/sky/plates"
	"github.com/terasweep/terasweep/internal/sky/stitched"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/jobs"
)

// request is the inputs that the options name, not yet opened.
type request struct {
	frames.Sorted
	options InputOptions
	hdus    map[string][]string // by path, of the files that are not wanted whole
	survey  *plates.List        // nil if there are no plates
}

func find(job Job, o StitchOptions) (r request, err error) {
	if err := o.check(); err != nil {
		return r, exit.Shared(err)
	}
	if len(o.Images) > 0 {
		r, err = findImages(job, o.InputOptions, job.isInput)
	}
	if err == nil && o.Plates.Given() {
		r.survey, err = plates.Find(job.World, o.Plates)
	}
	return r, err
}

// findImages leaves missing files in the list, to be reported or skipped like any other bad input.
func findImages(job Job, o InputOptions, isInput func(string) bool) (request, error) {
	r := request{options: o, hdus: map[string][]string{}}
	names, _, err := jobs.FindInputs(job.World, o.Images, isInput)
	if err != nil {
		return r, err
	}
	var paths []string
	whole := map[string]bool{}
	for _, name := range names {
		path, hdu := frames.CutHDU(name)
		clean := filepath.Clean(path)
		if !whole[clean] && r.hdus[clean] == nil {
			paths = append(paths, path)
		}
		if hdu == "" {
			whole[clean] = true
		} else {
			r.hdus[clean] = append(r.hdus[clean], hdu)
		}
	}
	maps.DeleteFunc(r.hdus, func(path string, _ []string) bool { return whole[path] })
	r.Sorted = frames.Sort(job.World, paths)
	return r, nil
}

// files are all that the request reads.
func (r request) files() (files []string) {
	if r.survey != nil {
		files = r.survey.Paths()
	}
	for _, path := range r.Images {
		files = append(files, frames.Files(path, r.Companions[path])...)
	}
	return files
}

// recipe has no stack yet.
func (r request) recipe(colours plates.Colours) stitched.Recipe {
	recipe := stitched.Recipe{Colours: colours}
	for _, path := range r.Images {
		selection := frames.Selection{HDUs: r.hdus[filepath.Clean(path)], Filter: r.options.Filter, Plane: r.options.Plane}
		recipe.Specs = append(recipe.Specs, frames.Spec{Path: path, Companions: r.Companions[path], Selection: selection})
	}
	return recipe
}

// skippedError ends a run that went on without some inputs.
func skippedError(skipped []manifest.Skipped) error {
	if len(skipped) == 0 {
		return nil
	}
	return exit.With(exit.Partial, errors.New("skipped "+counted(len(skipped), "input")+":\n  "+manifest.ListSkipped(skipped)))
}
