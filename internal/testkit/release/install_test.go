package release

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/terasweep/terasweep/internal/testkit"
)

// The clone is of the last commit, so this also finds a file that the build needs and git lacks.
func TestBinariesOutliveTheirClone(t *testing.T) {
	t.Parallel()
	needEngine(t)
	if _, err := os.Stat(filepath.Join(testkit.Root(), ".git")); err != nil {
		t.Skip("not a git checkout")
	}
	engine, _ := filepath.Glob(filepath.Join(testkit.Root(), "internal/sky/viewer/engine/*.tgz"))
	home := t.TempDir()
	shell := func(t *testing.T, script string) testkit.Result {
		t.Helper()
		cmd := exec.Command("bash", "-c", readFile(t, "testdata/reader.sh")+script)
		cmd.Dir, cmd.Env = home, readersEnv("ORIGIN=file://"+testkit.Root(), "ENGINE="+engine[0])
		return testkit.Finish(t, cmd)
	}
	_, notDebian := exec.LookPath("dpkg-shlibdeps")
	shell(t, `
		git clone -q --depth 1 "$ORIGIN" clone
		cd clone
		GOBIN=$OLDPWD/plain/bin scripts/go.sh install ./cmd/terasweep
		cp "$ENGINE" internal/sky/viewer/engine/ # so that the test needs no network
		make install PREFIX="$OLDPWD/installed"
		if command -v dpkg-shlibdeps; then
			make deb
			mv build/*.deb ../terasweep.deb
			dpkg-deb --extract ../terasweep.deb ../unpacked
		fi
		cd ..
		rm -rf clone`).Expect(t, 0)

	stitch := func(t *testing.T, prefix, output string) {
		t.Helper()
		shell(t, "PATH=$PWD/"+prefix+"/bin:$PATH\nmpirun -n 2 terasweep sky '"+testkit.Data(t, "sky/dss/HorseHead.fits")+"' -o "+output+
			"\ntest -s "+output+"/pyramid/0/0/0_0.png").Expect(t, 0)
	}
	t.Run("make install", func(t *testing.T) {
		checkFiles(t, filepath.Join(home, "installed"), "share/man/man1/terasweep-sky.1", "share/zsh/site-functions/_terasweep")
		version := shell(t, "installed/bin/terasweep --version").Expect(t, 0).Stdout
		if !strings.Contains(version, "MPI") || !strings.Contains(version, "WorldWide Telescope 7.") {
			t.Errorf("--version said:\n%s", version)
		}
		stitch(t, "installed", "a")
		shell(t, "PATH=$PWD/installed/bin:$PATH\nterasweep view a").Expect(t, 0)
	})
	t.Run("Debian package", func(t *testing.T) {
		if notDebian != nil {
			t.Skip("no dpkg-shlibdeps; install dpkg-dev")
		}
		checkFiles(t, filepath.Join(home, "unpacked/usr"), "share/man/man1/terasweep-sky.1.gz", "share/doc/terasweep/copyright")
		depends := shell(t, "dpkg-deb --field terasweep.deb Depends").Expect(t, 0).Stdout
		for _, library := range []string{"libcfitsio", "libwcs", "libnetcdf", "libhdf4"} {
			if !strings.Contains(depends, library) || strings.Contains(depends, "-dev") {
				t.Errorf("want the run-time package of %s among %s", library, depends)
			}
		}
		stitch(t, "unpacked/usr", "b")
		shell(t, "PATH=$PWD/unpacked/usr/bin:$PATH\nterasweep view b").Expect(t, 0)
	})
	t.Run("go install", func(t *testing.T) {
		stitch(t, "plain", "c")
		shell(t, "plain/bin/terasweep view c").Expect(t, 2, "npm pack @wwtelescope/engine@", "--engine "+filepath.Base(engine[0]))
		shell(t, "plain/bin/terasweep view c --engine c/preview.png").Expect(t, 2, "c/preview.png", "checksum")
		shell(t, "PATH=$PWD/plain/bin:$PATH\nterasweep view c --engine \"$ENGINE\"").Expect(t, 0)
	})
}

func checkFiles(t *testing.T, prefix string, names ...string) {
	t.Helper()
	for _, name := range append(names, "share/bash-completion/completions/terasweep", "share/doc/terasweep/docs/install.md") {
		if readFile(t, filepath.Join(prefix, name)) == "" {
			t.Errorf("%s is empty", name)
		}
	}
	if licences := readFile(t, filepath.Join(prefix, "share/doc/terasweep/GO_LICENSES.txt")); !strings.Contains(licences, "Seth Bromberger") {
		t.Error("gompi's notice is missing")
	}
}

func TestTheCondaRouteNamesEveryPackage(t *testing.T) {
	_, command, _ := strings.Cut(readFile(t, filepath.Join(testkit.Root(), "docs/install.md")), "conda create")
	command, _, _ = strings.Cut(command, "conda activate")
	for line := range strings.Lines(readFile(t, filepath.Join(testkit.Root(), "scripts/packages/build.txt"))) {
		names := strings.Fields(line)
		if len(names) == 3 && names[0] != "#" && names[2] != "-" && names[2] != "ca-certificates" && !slices.Contains(strings.Fields(command), names[2]) {
			t.Errorf("docs/install.md does not have conda install %s", names[2])
		}
	}
}
