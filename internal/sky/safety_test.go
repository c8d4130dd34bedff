package sky_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/testkit"
)

func TestTheUsersFilesAreKept(t *testing.T) {
	folder := writeShots(t, threeShots...)
	for _, name := range []string{"overview/notes.txt", "preview.png", "stitch.zarr/zarr.json", "offsets.csv"} {
		dir := t.TempDir()
		check(t, files.WriteBytes(filepath.Join(dir, name), []byte("mine")))
		testkit.Run(t, 0, "sky", folder, "-o", dir, "--force").Expect(t, 2, name+": terasweep did not write it")
	}

	dir := makeSky(t, 0, folder)
	notes := []string{"overview/notes.txt", "edges/notes.txt", "stitch.zarr/pixels/notes.txt", "pyramid/0/0/0_0.png.bak"}
	for _, name := range notes {
		check(t, os.WriteFile(filepath.Join(dir, name), []byte("mine"), 0o666))
	}
	smaller := []string{filepath.Join(folder, "0.fits"), "--level", "5"}
	testkit.Run(t, 0, append([]string{"sky", "-o", dir}, smaller...)...).Expect(t, 0)
	for _, name := range notes {
		check(t, os.Remove(filepath.Join(dir, name)))
	}
	testkit.SameFiles(t, makeSky(t, 0, smaller...), dir, "pyramid", "stitch.zarr", "overview", "edges")
}

func TestDamagedMetadataIsWrittenAgain(t *testing.T) {
	folder := writeShots(t, threeShots...)
	dir, clean := makeSky(t, 0, folder), makeSky(t, 0, folder)
	for _, name := range []string{"stitch.zarr/pixels/zarr.json", "stitch.zarr/zarr.json", "stitch.json", "sky.json", "solution.bin", "offsets.csv"} {
		check(t, os.Truncate(filepath.Join(dir, name), 0))
		testkit.Run(t, 0, "sky", folder, "-o", dir).Expect(t, 0)
		testkit.SameFiles(t, clean, dir, "stitch.zarr", "pyramid", "sky.json", "offsets.csv")
	}
}

func TestACutoutReplacesOnlyACutout(t *testing.T) {
	folder := writeShots(t, threeShots...)
	dir, frame := makeSky(t, 0, folder), filepath.Join(folder, "1.fits")
	before := must(os.ReadFile(frame))
	like := []string{"cutout", dir, "--like", filepath.Join(folder, "0.fits"), "-o"}
	testkit.Run(t, 0, append(like, frame, "--force")...).Expect(t, 2, "is an input")
	if !bytes.Equal(before, must(os.ReadFile(frame))) {
		t.Error("the frame has changed")
	}

	out := filepath.Join(t.TempDir(), "cut.fits")
	check(t, os.WriteFile(out, []byte("mine"), 0o666))
	testkit.Run(t, 0, append(like, out)...).Expect(t, 2, "terasweep did not write it")
	testkit.Run(t, 0, append(like, out, "--force")...).Expect(t, 0)
	testkit.Run(t, 0, append(like, out)...).Expect(t, 0)
	if string(must(os.ReadFile(out+".~1~"))) != "mine" {
		t.Error("the user's file is gone")
	}
}
