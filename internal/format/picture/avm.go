package picture

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

const degree = math.Pi / 180

// AVM is a picture's place on the sky, as Astronomy Visualization Metadata
// gives it. Pixels count as in FITS: from 1, and from the bottom row up.
type AVM struct {
	Frame         string // ICRS, FK5, FK4, GAL, ECL or SGAL
	Equinox       float64
	Projection    string // such as TAN
	Width, Height int
	Value         [2]float64 // the reference point, in degrees
	Pixel         [2]float64 // its pixel
	CD            [4]float64 // degrees per pixel, by rows
	Resized       bool       // the tags were made for another size of the picture
}

func axisNames(frame string) (longitude, latitude string) {
	switch frame {
	case "ICRS", "FK5", "FK4":
		return "RA--", "DEC-"
	case "GAL", "ECL", "SGAL":
		return frame[:1] + "LON", frame[:1] + "LAT"
	}
	return "", ""
}

// Cards returns the position as FITS header cards of 80 characters each. Row 1
// of that header is the picture's bottom row, the last that ReadRows gives.
func (a AVM) Cards() string {
	var b strings.Builder
	card := func(key, format string, value any) {
		fmt.Fprintf(&b, "%-8s= %-70s", key, fmt.Sprintf(format, value))
	}
	const number, text = "%.16E", "'%-8s'"
	longitude, latitude := axisNames(a.Frame)
	card("NAXIS", "%20d", 2)
	card("NAXIS1", "%20d", a.Width)
	card("NAXIS2", "%20d", a.Height)
	for i, axis := range []string{longitude, latitude} {
		n := strconv.Itoa(i + 1)
		card("CTYPE"+n, text, axis+"-"+a.Projection)
		card("CRVAL"+n, number, a.Value[i])
		card("CRPIX"+n, number, a.Pixel[i])
		card("CD"+n+"_1", number, a.CD[2*i])
		card("CD"+n+"_2", number, a.CD[2*i+1])
	}
	if longitude == "RA--" {
		card("RADESYS", text, a.Frame)
	}
	card("EQUINOX", number, a.Equinox)
	return b.String()
}

// tagReader converts spatial tags, and keeps the first error.
type tagReader struct {
	tags map[string][]string
	err  error
}

func (r *tagReader) has(tag string) bool {
	return len(r.tags[tag]) > 0 && r.tags[tag][0] != "-" // AVM's sign for an unknown value
}

func (r *tagReader) word(tag, fallback string) string {
	if !r.has(tag) {
		return fallback
	}
	return strings.ToUpper(r.tags[tag][0])
}

func (r *tagReader) reject(tag, want string) {
	if r.err == nil {
		r.err = fmt.Errorf("the AVM tag Spatial.%s is %.80q, not %s; tag the picture again", tag, strings.Join(r.tags[tag], " "), want)
	}
}

func (r *tagReader) numbers(tag string, dst []float64) {
	ok := len(r.tags[tag]) == len(dst)
	for i := 0; ok && i < len(dst); i++ {
		var err error
		dst[i], err = strconv.ParseFloat(strings.Replace(r.tags[tag][i], ",", ".", 1), 64)
		ok = err == nil && math.Abs(dst[i]) < 1e12
	}
	if !ok {
		r.reject(tag, fmt.Sprintf("%d number(s)", len(dst)))
	}
}

// parseAVM reads the position of a picture of the given size from an XMP packet.
func parseAVM(packet []byte, width, height int) (AVM, error) {
	r := &tagReader{tags: spatialTags(packet)}
	if !r.has("ReferenceValue") {
		return AVM{}, ErrNoAVM
	}
	if !r.has("Scale") && !r.has("CDMatrix") {
		return AVM{}, errors.New("the AVM tags give a position but no scale; solve the picture and tag it again")
	}
	a := AVM{Frame: r.word("CoordinateFrame", "ICRS"), Projection: r.word("CoordsystemProjection", "TAN"), Width: width, Height: height}
	if longitude, _ := axisNames(a.Frame); longitude == "" {
		r.reject("CoordinateFrame", "ICRS, FK5, FK4, GAL, ECL or SGAL")
	}
	if len(a.Projection) != 3 || strings.Trim(a.Projection, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") != "" {
		r.reject("CoordsystemProjection", "a projection such as TAN")
	}
	equinox := "2000"
	if a.Frame == "FK4" {
		equinox = "1950"
	}
	var err error
	if a.Equinox, err = strconv.ParseFloat(strings.TrimLeft(r.word("Equinox", equinox), "JB"), 64); err != nil || !(a.Equinox > 0 && a.Equinox < 1e4) {
		r.reject("Equinox", "a year such as J2000")
	}

	tagged := [2]float64{float64(width), float64(height)}
	if r.has("ReferenceDimension") {
		r.numbers("ReferenceDimension", tagged[:])
	}
	r.numbers("ReferenceValue", a.Value[:])
	r.numbers("ReferencePixel", a.Pixel[:])
	if r.has("CDMatrix") {
		r.numbers("CDMatrix", a.CD[:])
	} else {
		var scale [2]float64
		var rotation [1]float64
		r.numbers("Scale", scale[:])
		if r.has("Rotation") {
			r.numbers("Rotation", rotation[:])
		}
		// Publishers disagree on the signs, and the standard says that east is to the left.
		a.CD = matrix([2]float64{-math.Abs(scale[0]), math.Abs(scale[1])}, rotation[0])
	}
	if r.err != nil {
		return AVM{}, r.err
	}
	return a.resizedFrom(tagged)
}

// resizedFrom adapts tags that were made for another size of the same picture.
// Resizing keeps the picture's corner in place, which is FITS pixel 0.5.
func (a AVM) resizedFrom(tagged [2]float64) (AVM, error) {
	zoom := float64(a.Width) / tagged[0]
	if tagged[0] < 1 || math.Abs(tagged[1]*zoom-float64(a.Height)) > max(1, 0.01*float64(a.Height)) {
		return AVM{}, fmt.Errorf("the AVM tags describe %g x %g pixels, but the picture has %d x %d, so it was cropped or turned; use the whole picture, or tag it again",
			tagged[0], tagged[1], a.Width, a.Height)
	}
	for i := range a.Pixel {
		a.Pixel[i] += (a.Pixel[i] - 0.5) * (zoom - 1)
	}
	for i := range a.CD {
		a.CD[i] /= zoom
	}
	a.Resized = zoom != 1
	return a, nil
}

// matrix is the CD matrix for the FITS cards CDELT1, CDELT2 and CROTA2.
func matrix(scale [2]float64, rotation float64) [4]float64 {
	sin, cos := math.Sincos(rotation * degree)
	return [4]float64{scale[0] * cos, -scale[1] * sin, scale[0] * sin, scale[1] * cos}
}

// scaleAndRotation returns the nearest form without skew or mirroring, and
// about how many pixels it is off at the picture's edge.
func (a AVM) scaleAndRotation() (scale [2]float64, rotation, misfit float64) {
	scale = [2]float64{-math.Hypot(a.CD[0], a.CD[2]), math.Hypot(a.CD[1], a.CD[3])}
	rotation = math.Atan2(-a.CD[1]-a.CD[2], a.CD[3]-a.CD[0]) / degree
	errs := matrix(scale, rotation)
	for i := range errs {
		errs[i] = math.Abs(errs[i] - a.CD[i])
	}
	return scale, rotation, slices.Max(errs[:]) / scale[1] * float64(max(a.Width, a.Height))
}
