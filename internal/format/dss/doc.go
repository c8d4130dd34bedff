// Package dss reads and writes Digitized Sky Survey plates in their raw form:
// a header NAME.hhh of FITS cards, and beside it tiles NAME.YX, numbered in
// base 36, each an H-compressed stream.
//
// A stream starts with 21 bytes: DD 99, then rows, columns, scale and the
// top-level sum as big-endian 32-bit integers, then three bit-plane counts. The
// magnitudes of the H-transform follow quadrant by quadrant and bit plane by
// bit plane, and last come the signs. Apart from the width of the sum this is
// the HCOMPRESS_1 coding of FITS, and pixels decode as CFITSIO decodes them.
package dss
