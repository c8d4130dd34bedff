// Package gradient turns the seams of a stitched image into the right-hand side of a
// Poisson problem, for package multigrid to solve.
//
// The seamless image is I + d, where I is the stitched image. Across each [Edge] of a seam,
// from pixel p to q, the offset should undo the jump: d(p) - d(q) = Jump. Elsewhere it
// should not change. The least-squares d is found in three steps:
//
//  1. [Median] replaces each raw jump by the median along its seam, so that stars and
//     noise on a seam do not bleed into the image.
//  2. [Tally] and [Constants] give each source one constant, which undoes most of the jumps.
//  3. [Points] turns what is left into a sparse right-hand side for the smooth part of d.
//
// Nothing here depends on the order in which parts of an image are worked on.
package gradient
