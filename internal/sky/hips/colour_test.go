package hips_test

import (
	"path/filepath"
	"testing"

	"github.com/terasweep/terasweep/internal/testkit"
)

func writeColourFrame(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "colour.fits")
	python(t, "colour.py", path)
	return path
}

func TestColourStretchesAgreeWithAstropy(t *testing.T) {
	t.Parallel()
	frame := writeColourFrame(t)
	for name, options := range map[string][]string{
		"lupton":   {"--stretch", "lupton:20", "--range", "10,210,20,420,5,105"},
		"each":     {"--stretch", "sqrt,asinh:4,log", "--range", "10,210,20,420,5,105"},
		"channels": {"--stretch", "linear", "--range", "channels"},
	} {
		dir := makeSky(t, 0, append(options, frame, "--pyramid", "toast,hips", "--tiles", "png,jpeg", "--seams", "none")...)
		testkit.Run(t, 0, "cutout", dir, "--like", frame, "-o", filepath.Join(dir, "cut.png")).Expect(t, 0)
		python(t, "colour.py", frame, dir, name)
	}
}
