package stitched

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/ranks"
	"github.com/terasweep/terasweep/internal/sky/coadd"
	"github.com/terasweep/terasweep/internal/sky/frames"
	"github.com/terasweep/terasweep/internal/sky/plates"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/jobs"
	"github.com/terasweep/terasweep/mpi"
)

// recipeHead starts the file, and ends with its format's version.
const recipeHead = "TSWRECIPE\x01"

// A Recipe is all that it takes to draw a stitch from its inputs.
type Recipe struct {
	// Stack is seamed, and no co-add, if it combines by reproject.Deepest.
	Stack *coadd.Stack
	// The inputs are the fields of a survey, and then plain files.
	Colours plates.Colours
	Specs   []frames.Spec
}

// Pool opens nothing yet.
func (r Recipe) Pool(opener *frames.Opener) *frames.Pool {
	inputs := r.Colours.Inputs(opener)
	for _, spec := range r.Specs {
		inputs = append(inputs, opener.Input(spec))
	}
	return frames.NewPool(inputs)
}

// moved is a copy with other paths.
func (r Recipe) moved(move func(path string) string) Recipe {
	moveSpec := func(spec frames.Spec) frames.Spec {
		paths := spec.Files()
		for i := range paths {
			paths[i] = move(paths[i])
		}
		return spec.At(paths)
	}
	moved := Recipe{Stack: r.Stack, Colours: r.Colours.WithFiles(moveSpec)}
	for _, spec := range r.Specs {
		moved.Specs = append(moved.Specs, moveSpec(spec))
	}
	return moved
}

// fingerprints gives rank 0 one for each input that is drawn, and that input's first file. It is collective.
func (r Recipe) fingerprints(world *mpi.World) (prints, heads []string) {
	all := r.Pool(nil).Inputs
	drawn := r.Stack.Inputs()
	for _, i := range drawn {
		heads = append(heads, all[i].Files[0])
	}
	return jobs.Fingerprints(world, heads, func(i int) []string { return all[drawn[i]].Files[1:] }), heads
}

// A storedRecipe has absolute paths.
type storedRecipe struct {
	Plan         string
	Folder       string // where the sky was
	Recipe       Recipe
	Fingerprints []string
}

// SaveRecipe is collective.
func (r *Record) SaveRecipe(world *mpi.World, recipe Recipe) error {
	stored := storedRecipe{Plan: r.Plan, Folder: absolute(string(r.Folder)), Recipe: recipe.moved(absolute)}
	stored.Fingerprints, _ = recipe.fingerprints(world)
	return ranks.Do(world, func() error {
		earlier, err := r.readRecipe()
		if err == nil && earlier.Folder == stored.Folder && slices.Equal(earlier.Fingerprints, stored.Fingerprints) &&
			slices.Equal(earlier.Recipe.files(), stored.Recipe.files()) {
			return nil
		}
		if err := files.WriteBytes(r.Folder.RecipePath(), append([]byte(recipeHead), ranks.Encode(stored)...)); err != nil {
			return err
		}
		return files.Sync(r.Folder.RecipePath())
	})
}

func (r Recipe) files() (paths []string) {
	for _, input := range r.Pool(nil).Inputs {
		paths = append(paths, input.Files...)
	}
	return paths
}

func absolute(path string) string {
	whole, _ := filepath.Abs(path) // a run has found its working folder already
	return whole
}

func (r *Record) readRecipe() (storedRecipe, error) {
	content, _ := os.ReadFile(r.Folder.RecipePath()) // none is no recipe
	content, current := bytes.CutPrefix(content, []byte(recipeHead))
	stored, err := ranks.Decode[storedRecipe](content)
	if !current || err != nil || stored.Plan != r.Plan || stored.Recipe.Stack == nil {
		return stored, exit.BadInputf("%s: is missing or damaged, and the sky cannot be drawn without it; run terasweep sky again", r.Folder.RecipePath())
	}
	return stored, nil
}

// loadRecipe finds the inputs where they were or else, as in a project that was moved whole, at the same place
// from the sky's folder. It is collective.
func (r *Record) loadRecipe(world *mpi.World) (Recipe, error) {
	stored, err := ranks.Once(world, r.readRecipe)
	if err != nil {
		return Recipe{}, err
	}
	// check gives all ranks the first file of each input that is not as it was.
	check := func(recipe Recipe) (changed []string) {
		prints, heads := recipe.fingerprints(world)
		for i, head := range heads {
			if i >= len(stored.Fingerprints) || prints[i] != stored.Fingerprints[i] {
				changed = append(changed, head)
			}
		}
		return ranks.Broadcast(world, changed)
	}
	recipe := stored.Recipe
	changed := check(recipe)
	if here := ranks.Broadcast(world, absolute(string(r.Folder))); len(changed) > 0 && here != stored.Folder {
		moved := recipe.moved(func(path string) string {
			relative, _ := filepath.Rel(stored.Folder, path) // both are absolute
			return filepath.Join(here, relative)
		})
		if fewer := check(moved); len(fewer) < len(changed) {
			recipe, changed = moved, fewer
		}
	}
	if len(changed) > 0 {
		err = exit.BadInputf("%s: is gone or has changed, and %s is drawn from its inputs; put it back, or run terasweep sky again", changed[0], r.Folder)
	}
	return recipe, exit.Shared(err)
}
