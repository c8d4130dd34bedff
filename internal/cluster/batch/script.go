package batch

import (
	_ "embed"
	"fmt"
	"os"
	"slices"
	"strings"
	"text/template"
	"time"
	"unicode"

	"mvdan.cc/sh/v3/syntax"
)

//go:embed job.sh.tmpl
var scriptTemplate string

// scriptData is what the template sees.
type scriptData struct {
	Job
	Header       []string
	IsSlurm      bool
	Self         string // this program, which the nodes may or may not have
	LinesPerRank int    // in PBS_NODEFILE
	StopAfter    int64  // seconds
	HideArgs     bool
}

// Script returns the job as a bash script. It needs no scheduler and opens
// none of the files that the job names.
func (j Job) Script() (string, error) {
	j = j.withDefaults()
	if err := j.validate(); err != nil {
		return "", err
	}
	self, err := os.Executable()
	if err != nil {
		return "", fmt.Errorf("cannot find this program's path: %w; pass --binary", err)
	}
	data := scriptData{
		Job:          j,
		Header:       j.header(),
		IsSlurm:      j.Scheduler == Slurm,
		Self:         self,
		LinesPerRank: 1,
		StopAfter:    int64((j.Time - j.Grace) / time.Second),
		HideArgs:     (j.Launcher == OpenMPI || j.Launcher == MPICH) && slices.ContainsFunc(j.Args, confusesLauncher),
	}
	if j.Scheduler == Torque {
		data.LinesPerRank = max(j.Threads, 1)
	}
	page, err := template.New("job").Funcs(template.FuncMap{"quote": quote, "words": words}).Parse(scriptTemplate)
	if err != nil {
		return "", err
	}
	var script strings.Builder
	if err := page.Execute(&script, data); err != nil {
		return "", err
	}
	return script.String(), nil
}

// confusesLauncher reports whether mpirun would take arg for itself even after
// the program's name: ":" starts a second program, for one.
func confusesLauncher(arg string) bool {
	if arg == ":" || arg == "" {
		return true
	}
	name := strings.TrimLeft(arg, "-")
	return name != arg && (strings.HasSuffix(name, "mca") || slices.Contains([]string{"am", "tune", "app"}, name))
}

// quote writes what cannot be printed as bytes, because bash reads \u only in a UTF-8 locale.
func quote(text string) (string, error) {
	if strings.IndexFunc(text, func(r rune) bool {
		return r > unicode.MaxASCII && (!unicode.IsPrint(r) || r == unicode.ReplacementChar)
	}) < 0 {
		return syntax.Quote(text, syntax.LangBash)
	}
	var escaped strings.Builder
	for _, b := range []byte(text) {
		fmt.Fprintf(&escaped, `\x%02x`, b)
	}
	return "$'" + escaped.String() + "'", nil
}

func words(texts []string) (string, error) {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		var err error
		if quoted[i], err = quote(text); err != nil {
			return "", err
		}
		if quoted[i] == text && strings.Contains(text, ",") {
			quoted[i] = "'" + text + "'" // shellcheck takes a bare comma in an array for a mistake
		}
	}
	return strings.Join(quoted, " "), nil
}
