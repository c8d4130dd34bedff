// Package toast maps between the sphere and TOAST pixels. It does no I/O.
//
// A level counts up from the whole sphere, which is level 0.
//
// # The square
//
// A TOAST image is a square with rows top-down. The north pole is at its centre,
// the south pole at its four corners, and the equator joins the midpoints of its
// sides. On a sky, RA 0 is the middle of the right side and RA 90 the middle of
// the top; a planet is turned by 180 degrees. Cells are halved at great-circle
// midpoints, and a pixel's centre is the midpoint of its cell's diagonal.
//
// # The strip
//
// The N x N square is stored as a strip, 2N wide and N/2 high: its top half, and
// beside that its bottom half turned by 180 degrees. The strip wraps from right
// to left, and its top and bottom rows each fold onto themselves, so a band of
// rows has no neighbours but the bands above and below it. [Strip] states the folds.
package toast
