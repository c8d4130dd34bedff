package coadd

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/ranks"
	"github.com/terasweep/terasweep/internal/sky/frames"
)

// recipeHead starts the file, and ends with its format's version.
const recipeHead = "TSWCOADD\x01"

// A recipe is a stack with its files, from which a result can be drawn again.
type recipe struct {
	Key    string
	Stack  *Stack
	Inputs []frames.Spec
	Stamps [][2]int64 // the size and time of each of their files
}

func (r *recipe) stamps() (stamps [][2]int64) {
	for _, input := range r.Stack.InputsOf(r.Stack.every()) {
		for _, path := range frames.Files(r.Inputs[input].Path, r.Inputs[input].Companions) {
			info, err := os.Stat(path)
			if err != nil {
				return nil
			}
			stamps = append(stamps, [2]int64{info.Size(), info.ModTime().UnixNano()})
		}
	}
	return stamps
}

// Save writes the stack and where its inputs lie, under a key.
func (s *Stack) Save(path, key string, pool *frames.Pool) error {
	r := recipe{Key: key, Stack: s}
	for _, input := range pool.Inputs {
		var paths []string
		for _, name := range frames.Files(input.Spec.Path, input.Spec.Companions) {
			absolute, err := filepath.Abs(name)
			if err != nil {
				return err
			}
			paths = append(paths, absolute)
		}
		if input.Spec.Path == "" {
			return os.RemoveAll(path) // it is made of several files, by a survey
		}
		r.Inputs = append(r.Inputs, input.Spec.At(paths))
	}
	r.Stamps = r.stamps()
	content := append([]byte(recipeHead), ranks.Encode(r)...)
	if stored, _ := os.ReadFile(path); bytes.Equal(stored, content) {
		return nil
	}
	return files.WriteBytes(path, content)
}

// Load returns the stack that was saved under the key, and a pool of its inputs. They are nil unless this
// program can read the file and all the inputs are as they were.
func Load(path, key string, opener *frames.Opener) (*Stack, *frames.Pool) {
	content, _ := os.ReadFile(path) // none is no recipe
	content, current := bytes.CutPrefix(content, []byte(recipeHead))
	r, err := ranks.Decode[recipe](content)
	if !current || err != nil || r.Key != key || r.Stamps == nil || !slices.Equal(r.Stamps, r.stamps()) {
		return nil, nil
	}
	inputs := make([]frames.Input, len(r.Inputs))
	for i, spec := range r.Inputs {
		inputs[i] = opener.Input(spec)
	}
	return r.Stack, frames.NewPool(inputs)
}
