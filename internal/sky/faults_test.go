package sky_test

import (
	"bytes"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/terasweep/terasweep/internal/testkit"
)

func TestBadInputsAreNamedBeforeAnyWorkOrSkipped(t *testing.T) {
	good, bad := writeShots(t, threeShots...), t.TempDir()
	whole := must(os.ReadFile(filepath.Join(good, "0.fits")))
	huge := bytes.Replace(whole, []byte("NAXIS1  =                  200"), []byte("NAXIS1  =           2000000000"), 1)
	for name, content := range map[string][]byte{
		"cut.fits": whole[:len(whole)/2], "page.fits": []byte("<html>Not found</html>"), "empty.fits": nil, "huge.fits": huge,
		"unsolved.fits": bytes.ReplaceAll(whole, []byte("CTYPE"), []byte("XTYPE")),
	} {
		check(t, os.WriteFile(filepath.Join(bad, name), content, 0o666))
	}
	shot{ra: 40, dec: 20, background: math.NaN()}.write(t, filepath.Join(bad, "blank.fits"))
	causes := []string{"cut.fits: truncated", "page.fits: not a FITS file", "empty.fits: not a FITS file", "huge.fits: ",
		"unsolved.fits: no celestial WCS", "blank.fits: every pixel is NaN", "gone.fits: "}

	dir := filepath.Join(t.TempDir(), "sky")
	args := []string{"sky", good, bad, filepath.Join(bad, "gone.fits"), "-o", dir}
	refusal := testkit.Run(t, 3, args...).Expect(t, 2, append(causes, "--skip-bad")...)
	if n := strings.Count(refusal.Stderr, "cut.fits"); n != 1 {
		t.Errorf("cut.fits is named %d times:\n%s", n, refusal.Stderr)
	}
	if _, err := os.Stat(filepath.Join(dir, "stitch.zarr")); err == nil {
		t.Error("work started")
	}
	testkit.Run(t, 2, append(args, "--skip-bad")...).Expect(t, 3, causes...)
	testkit.SameFiles(t, dir, makeSky(t, 0, good), "pyramid")
}

func TestBadOptionsAreRefused(t *testing.T) {
	folder, dir := writeShots(t, threeShots[0]), filepath.Join(t.TempDir(), "sky")
	for phrase, args := range map[string][]string{
		"from 0 to 20":       {"--level", "21"},
		"limit of a tera":    {"--level", "20"},
		"four times as wide": {"--array", "10x10"},
		"choose asinh":       {"--stretch", "gamma"},
		"less than HI":       {"--range", "5,5"},
	} {
		testkit.Run(t, 0, append([]string{"sky", folder, "-o", dir}, args...)...).Expect(t, 2, phrase)
	}
}

func TestOutputFolderThatIsTakenOrCannotBeWritten(t *testing.T) {
	folder := writeShots(t, threeShots[0])
	testkit.Run(t, 2, "sky", folder, "-o", folder).Expect(t, 2, folder, "--force")
	underFile := filepath.Join(folder, "0.fits", "sky")
	testkit.Run(t, 2, "sky", folder, "-o", underFile).Expect(t, 2, underFile, "not a directory")
}

func TestFullDiskIsNamedAndTheRunResumes(t *testing.T) {
	if exec.Command("unshare", "-rm", "mount", "-t", "tmpfs", "tmpfs", t.TempDir()).Run() != nil {
		t.Skip("needs privileges: a mount namespace")
	}
	folder, disk, kept := writeShots(t, threeShots...), t.TempDir(), t.TempDir()
	// The disk has room for the bytes, so the run starts, but for too few files.
	script := `mount -t tmpfs -o size=900m,nr_inodes=40 tmpfs "$1" && { "$0" sky "$2" --level 8 -o "$1/sky"; echo "status $?" >&2; } &&
		mount -o remount,nr_inodes=10000 "$1" && "$0" sky "$2" --level 8 -o "$1/sky" && cp -r "$1/sky" "$3"`
	testkit.Finish(t, exec.Command("unshare", "-rm", "sh", "-c", script, testkit.Binary(t), disk, folder, kept)).
		Expect(t, 0, "status 1", disk, "no space left")
	testkit.SameFiles(t, filepath.Join(kept, "sky"), makeSky(t, 0, folder, "--level", "8"), results...)
}

func TestARunThatCannotFitItsDiskIsRefusedBeforeItStarts(t *testing.T) {
	if exec.Command("unshare", "-rm", "mount", "-t", "tmpfs", "tmpfs", t.TempDir()).Run() != nil {
		t.Skip("needs privileges: a mount namespace")
	}
	table, disk := smallSurvey(t, filepath.Join(t.TempDir(), "survey")), t.TempDir()
	// The store and PNG tiles take far more than this. JPEG tiles alone fit, and fit again when the disk holds them already.
	script := `mount -t tmpfs -o size=60m tmpfs "$1" && { "$0" sky --plates "$2" --level 8 -o "$1/sky"; echo "status $?" >&2; } &&
		[ ! -e "$1/sky/measures" ] && for again in 1 2; do "$0" sky --plates "$2" --level 8 --store none --tiles jpeg -o "$1/sky" || exit; done`
	testkit.Finish(t, exec.Command("unshare", "-rm", "sh", "-c", script, testkit.Binary(t), disk, table)).
		Expect(t, 0, "status 2", "would take about", "--tiles jpeg, or --store none")
}

func TestAPyramidThatCannotFitItsDiskIsRefusedBeforeItStarts(t *testing.T) {
	testkit.NeedNamespaces(t)
	folder, disk := writeShots(t, threeShots...), t.TempDir()
	// The store's own bytes are no room for tiles.
	script := `mount -t tmpfs -o size=900m tmpfs "$1" && "$0" stitch "$2" --level 8 -o "$1/sky" &&
		mount -o remount,size=$(($(du -sk "$1" | cut -f1) + 1024))k "$1" && { "$0" pyramid "$1/sky"; echo "status $?" >&2; } &&
		[ ! -e "$1/sky/solution.bin" ] && mount -o remount,size=900m "$1" && "$0" pyramid "$1/sky"`
	testkit.Finish(t, exec.Command("unshare", "-rm", "sh", "-c", script, testkit.Binary(t), disk, folder)).
		Expect(t, 0, "status 2", "would take about", "choose another disk, or pass --tiles jpeg")
}
