package script

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/terasweep/terasweep/internal/script/shell"
	"github.com/terasweep/terasweep/internal/user/command"
	"github.com/terasweep/terasweep/jobs"
)

// An environment is the variables that the script has exported.
type environment struct {
	pairs []string
	// changes are NAME=VALUE for what differs from this process's own, and NAME for what is unset.
	// Only they travel, since each node has its own settings.
	changes []string
	key     string
}

// settings are the prefixes of inherited variables that may change what NCO, CDO and text tools produce.
var settings = strings.Fields(`NCO_ CDO_ CDI_ REMAP_ GRIB_ ECCODES_ SKIP_SAME_TIME= IGNORE_ATT_ PLANET_ EXTRAPOLATE= RUNSTAT_DATE=
	IGNORE_VALID_RANGE= HAVE_MISSVAL= CMOR_MODE= REDUCE_DIM= RUNSTAT_NOMISS= PARTAB_ CD_TABLEPATH= DIR_DCW= HIRLAM_EXTENSIONS= SPLIT_LTYPE_
	MAX_REMAPS= MAX_JACOBI_ITER= FNORM_PRECISION= NC_CHUNKSIZEHINT= EXT_PRECISION= SRV_PRECISION= OMP_ HDF5_ NETCDF UDUNITS GSL_ TZ= LANG= LC_`)

func (h *host) environmentOf(c shell.Command) *environment {
	e := &h.environment
	if len(c.Env) > 0 && len(e.pairs) == len(c.Env) && &e.pairs[0] == &c.Env[0] {
		return e
	}
	*e = environment{pairs: c.Env}
	var relevant []string
	for _, pair := range c.Env {
		changed := !slices.Contains(h.shell.Env, pair) && !strings.HasPrefix(pair, "PWD=") && !strings.HasPrefix(pair, "OLDPWD=")
		if changed {
			e.changes = append(e.changes, pair)
		}
		if changed || slices.ContainsFunc(settings, func(prefix string) bool { return strings.HasPrefix(pair, prefix) }) {
			relevant = append(relevant, pair)
		}
	}
	for _, pair := range h.shell.Env {
		if name, _, _ := strings.Cut(pair, "="); !slices.ContainsFunc(c.Env, func(p string) bool { return strings.HasPrefix(p, name+"=") }) {
			e.changes = append(e.changes, name)
		}
	}
	e.key = jobs.Key(relevant)
	return e
}

// withChanges applies an environment's changes to this process's variables.
func withChanges(changes []string) []string {
	env := command.Environment()
	for _, change := range changes {
		name, _, set := strings.Cut(change, "=")
		if env = slices.DeleteFunc(env, func(pair string) bool { return strings.HasPrefix(pair, name+"=") }); set {
			env = append(env, change)
		}
	}
	return env
}

func valueIn(env []string, name string) string {
	for _, pair := range env {
		if len(pair) > len(name) && pair[len(name)] == '=' && strings.HasPrefix(pair, name) {
			return pair[len(name)+1:]
		}
	}
	return ""
}

// A program is an executable file. The zero value is none.
type program struct {
	path  string
	stamp stamp
}

// programOf finds a command's program among the real files.
func (h *host) programOf(c shell.Command) program {
	name, search := c.Args[0], valueIn(c.Env, "PATH")
	key := name + "\x00" + c.Dir + "\x00" + search
	p, known := h.programs[key]
	if known {
		return p
	}
	explicit, folders := strings.Contains(name, "/"), filepath.SplitList(search)
	if explicit {
		folders = []string{"."}
	}
	for _, folder := range folders {
		path := absolute(absolute(c.Dir, cmp.Or(folder, ".")), name)
		if info, err := os.Stat(path); err == nil && (explicit || info.Mode().IsRegular() && unix.Access(path, unix.X_OK) == nil) {
			p = program{path, stampOf(info)}
			break
		}
	}
	h.programs[key] = p
	return p
}
