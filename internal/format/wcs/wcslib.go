package wcs

/*
#cgo pkg-config: wcslib
#include <stdlib.h>
#include <wcs.h>
#include <wcserr.h>
#include <wcsfix.h>
#include <wcshdr.h>

// parse fills out with the first two axes of the header's primary description.
// It returns -1 if there is none, or a status of wcs_errmsg.
static int parse(char *header, int cards, int width, int height, struct wcsprm *out) {
	struct wcsprm *all = NULL;
	int rejected, count = 0, status = -1, axes[] = {1, 2}, kept = 2, size[] = {width, height};
	out->flag = -1;
	if (wcspih(header, cards, WCSHDR_all, 0, &rejected, &count, &all)) return -1;
	for (int i = 0; i < count; i++) {
		if (all[i].alt[0] != ' ' || all[i].naxis < 2) continue;
		cdfix(all + i);
		unitfix(7, all + i);
		status = all[i].naxis == 2 ? wcssub(1, all + i, NULL, NULL, out) : wcssub(1, all + i, &kept, axes, out);
		break;
	}
	wcsvfree(&count, &all);
	if (status) return status;
	celfix(out);
	cylfix(size, out);
	return wcsset(out);
}

static const char *message(int status) { return wcs_errmsg[status]; }
*/
import "C"

import (
	"fmt"
	"runtime"
	"strings"
	"sync"
	"unsafe"

	"github.com/terasweep/terasweep/internal/format/fits"
	"github.com/terasweep/terasweep/reproject"
)

// parser serialises wcspih, whose scanner keeps global state in older releases.
var parser sync.Mutex

// transform is a wcsprm. WCSLIB keeps work space inside it, hence the lock.
type transform struct {
	mutex sync.Mutex
	prm   *C.struct_wcsprm
}

func newTransform(h fits.Header, width, height int) (*transform, error) {
	text := C.CString(strings.Join(h, ""))
	defer C.free(unsafe.Pointer(text))
	t := &transform{prm: (*C.struct_wcsprm)(C.calloc(1, C.sizeof_struct_wcsprm))}
	parser.Lock()
	status := C.parse(text, C.int(len(h)), C.int(width), C.int(height), t.prm)
	parser.Unlock()
	runtime.AddCleanup(t, func(prm *C.struct_wcsprm) {
		C.wcsfree(prm)
		C.free(unsafe.Pointer(prm))
	}, t.prm)
	switch {
	case status > 0:
		return nil, fmt.Errorf("invalid WCS: %s", strings.ToLower(C.GoString(C.message(status))))
	case status < 0 || t.prm.lng < 0 || t.prm.lat < 0:
		return nil, ErrNone
	}
	return t, nil
}

// system names the longitude axis (such as RA or GLON), its reference system and its equinox.
func (t *transform) system() (longitude, radesys string, equinox float64) {
	defer runtime.KeepAlive(t)
	return C.GoString(&t.prm.lngtyp[0]), C.GoString(&t.prm.radesys[0]), float64(t.prm.equinox)
}

// projection is its three-letter code.
func (t *transform) projection() string {
	defer runtime.KeepAlive(t)
	return C.GoString(&t.prm.cel.prj.code[0])
}

// pixelAt takes a point of the projection plane, in degrees.
func (t *transform) pixelAt(x, y float64) reproject.Point {
	defer runtime.KeepAlive(t)
	var plane, pixel [2]C.double
	plane[t.prm.lng], plane[t.prm.lat] = C.double(x), C.double(y)
	C.linx2p(&t.prm.lin, 1, 2, &plane[0], &pixel[0])
	return reproject.Point{X: float64(pixel[0]) - 1, Y: float64(pixel[1]) - 1}
}

// swapped says that latitude is the first axis.
func (t *transform) swapped() bool {
	defer runtime.KeepAlive(t)
	return t.prm.lat == 0
}

// convert maps pairs of coordinates: pixels from 1 to degrees, or back. It reports which pairs failed.
func (t *transform) convert(in []float64, toWorld bool) (out []float64, failed []bool) {
	n := len(in) / 2
	space := make([]float64, 6*n)
	at := func(i int) *C.double { return (*C.double)(&space[i*n]) }
	world, intermediate, phi, theta := at(0), at(2), at(4), at(5)
	flags := make([]C.int, n)
	t.mutex.Lock()
	var status C.int
	if toWorld {
		status = C.wcsp2s(t.prm, C.int(n), 2, (*C.double)(&in[0]), intermediate, phi, theta, world, &flags[0])
	} else {
		status = C.wcss2p(t.prm, C.int(n), 2, (*C.double)(&in[0]), phi, theta, intermediate, world, &flags[0])
	}
	t.mutex.Unlock()

	out, failed = space[:2*n], make([]bool, n)
	flagged := false
	for i, flag := range flags {
		failed[i] = flag != 0
		flagged = flagged || failed[i]
	}
	// A distortion that does not converge at one point abandons the rest without saying which.
	// In HEALPix, a point in a gap between facets also fails those that follow it in its row.
	if status != 0 && (!flagged || t.prm.lin.dispre != nil || t.prm.lin.disseq != nil || t.prm.cel.prj.category == C.HEALPIX) {
		if n == 1 {
			return out, []bool{true}
		}
		for i := range n {
			pair, bad := t.convert(in[2*i:2*i+2], toWorld)
			out[2*i], out[2*i+1], failed[i] = pair[0], pair[1], bad[0]
		}
	}
	return out, failed
}
