// Package plates turns a survey's red and blue plates into colour images that match each other.
//
// [Prepare] runs four sweeps:
//
//	plates    reads each header; plates are then paired into fields
//	measure   reads each plate once, for a small map of its background and its light at fixed points of the sky
//	flat      combines the backgrounds of each group into a flat field
//	overlaps  compares the light of plates that share points, from which follow each plate's gain and offset
//
// No corrected pixel is stored. A field's colour image is a raster that is computed window by window,
// on the rank that wants it: by the stitch, or by [Survey.WritePictures].
package plates
