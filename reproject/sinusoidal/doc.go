// Package sinusoidal resamples satellite swaths and regular grids onto the
// MODIS sinusoidal tiles, or onto a [Window] of any other map. It knows no file
// formats, and leaves other maps' formulas to a [Projection].
//
// The Earth is a sphere, and x = R lon cos(lat), y = R lat. The map is cut into
// 36 by 18 square tiles, counted from the north-west corner. Row 0 of a tile is
// its northern edge, and a cell is sampled at its centre. Angles are in degrees
// and lengths in metres. Cells with |x| > pi R cos(lat) are off the globe, and
// stay empty.
//
// A [Source] is geometry alone. [Strips] matches a tile's cells to its pixels
// once, a few rows at a time, and any number of variables share that match.
package sinusoidal
