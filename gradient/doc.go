// Package gradient leads from the seams of a stitched image to the offsets that remove them.
// It knows nothing of files or skies.
//
// The seamless image is I + d, where I is the stitched image. Across each [Edge] of a seam,
// from pixel p to q, the offset should undo the jump: d(p) - d(q) = Jump. Elsewhere it
// should not change. The least-squares d is found in five steps:
//
//  1. [Mode.Jumps] replaces each raw jump by the [Median] along its seam, so that stars and
//     noise on a seam do not bleed into the image, and makes a [Tally] of each seam.
//  2. [Constants] gives each source one constant, which undoes most of the jumps.
//  3. [Points] turns what is left into a sparse right-hand side for the smooth part of d.
//  4. [Solve] finds that part on a coarse grid, from which a [multigrid.Refiner] gives any pixel.
//  5. [KeepMeans] shifts the constants so that each of the connected [Pieces] keeps its mean.
//
// Nothing here depends on the order in which parts of an image are worked on.
package gradient
