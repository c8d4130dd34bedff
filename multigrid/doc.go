// Package multigrid solves the screened Poisson equation on a plane, a cylinder or the
// TOAST sphere, of any size, on one rank or many. It knows nothing of files or skies.
//
// The grids of a hierarchy are numbered by their coarsening: how many times the pixels were halved.
// 0 is the problem's own grid. This runs opposite to a TOAST level, which counts up from the sphere.
//
// [Solve] is a lockstep solve. Ranks own bands of rows and trade deep halos while they work
// on their interiors. A cycle restricts the residual to the coarsest grid, and on the way
// back interpolates and applies twelve Chebyshev steps to one cache-sized block at a time.
//
// When the right-hand side is [Sparse], as that of seams is, the finest grids need never be
// stored. Solve a coarse one, and a [Refiner] computes any block of the finer ones from it.
// That is how a terapixel fits in memory, and it is also several times faster.
//
// The kernels are AVX2 assembly, with twins in Go for other processors. Results have the same
// bits with either, and for any number of ranks and threads.
package multigrid
