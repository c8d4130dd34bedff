package inputs

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/terasweep/terasweep/internal/user/exit"
)

func enterFolder(t *testing.T, files map[string]string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, content := range files {
		if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
	}
}

func TestExpand(t *testing.T) {
	enterFolder(t, map[string]string{
		"in/a.fits": "", "in/B.FITS": "", "in/._a.fits": "", "in/night/c.fits": "", "in/x[1].fits": "",
		"in/windows.txt": "\ufeff# frames\r\n\r\n\"a.fits\"\r\n  night/*.fits \r\n",
		"in/utf16.txt":   "\xff\xfea\x00.\x00f\x00i\x00t\x00s\x00\n\x00",
		"in/find.txt":    "in/a.fits\n",
	})
	for args, want := range map[string][]string{
		"in":                       {"in/B.FITS", "in/a.fits", "in/night/c.fits", "in/x[1].fits"},
		"in/*.fits ./in/a.fits":    {"in/a.fits", "in/x[1].fits"},
		"in/x[1].fits":             {"in/x[1].fits"},
		"@in/windows.txt":          {"in/a.fits", "in/night/c.fits"},
		"@in/utf16.txt":            {"in/a.fits"},
		"@in/find.txt":             {"in/a.fits"},
		"gone http://host/a?b=[1]": {"gone", "http://host/a?b=[1]"},
	} {
		if got, err := Expand(strings.Fields(args), HasSuffix(".fits")); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %q, %v; want %q", args, got, err, want)
		}
	}
}

func TestOrdinaryFormsOfAList(t *testing.T) {
	want := []string{"in/été 1.fits", "in/b.fits"}
	for form, text := range map[string]string{
		"title and header":   "Night of 3 May\r\n\r\nFile\r\nété 1.fits\r\nb.fits\r\n",
		"empty cells":        "path;;\n\"été 1.fits\";;\n;;\nb.fits,\t\n",
		"Windows-1252":       "Relev\xe9 du ciel\r\n\xe9t\xe9 1.fits\r\nb.fits",
		"decomposed accents": "e\u0301te\u0301 1.fits\rb.fits\r",
		"find -print0":       "in/été 1.fits\x00in/b.fits\x00",
		"backslashes":        "in\\été 1.fits\n.\\b.fits\n",
	} {
		enterFolder(t, map[string]string{want[0]: "", want[1]: "", "in/list.txt": text})
		if got, err := Expand([]string{"@in/list.txt"}, nil); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %q, %v", form, got, err)
		}
	}
}

func TestAFileIsNotTakenForAComment(t *testing.T) {
	enterFolder(t, map[string]string{"#1.fits": "", "2.fits": "", "list.txt": "# night 1\n#1.fits\n#2.fits\n"})
	if got, err := Expand([]string{"@list.txt"}, nil); err != nil || !slices.Equal(got, []string{"#1.fits"}) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestAMissingInputIsNotTakenForATitle(t *testing.T) {
	for _, text := range []string{"night 1.fits\nb.fits", "night1\nb.fits", "night 1\nnight 2", "night 1\nb.fits\nnight 2", "old/night 1\nb.fits"} {
		enterFolder(t, map[string]string{"b.fits": "", "night 2": "", "list.txt": text})
		if got, err := Expand([]string{"@list.txt"}, nil); err != nil || !slices.Equal(got, strings.Split(text, "\n")) {
			t.Errorf("%q gave %q, %v", text, got, err)
		}
	}
}

func TestExpandNamesWhatGaveNothing(t *testing.T) {
	enterFolder(t, map[string]string{"notes/a.txt": "", "empty.txt": "\n"})
	for _, arg := range []string{"notes", "*.fits", "@empty.txt", "@gone.txt"} {
		_, err := Expand([]string{arg}, HasSuffix(".fits"))
		if exit.Status(err) != exit.BadInput || !strings.HasPrefix(err.Error(), strings.TrimPrefix(arg, "@")+": ") {
			t.Errorf("%s: got %v", arg, err)
		}
	}
}
