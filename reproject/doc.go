// Package reproject resamples images onto TOAST pixels, or onto any flat [Grid]. It knows no file formats.
//
// An [Image] is pixels with a [Projection]. A [Mosaic] holds any number of them, and a [Renderer] draws
// squares of it. That of [NewMosaic] gives each pixel to the image in which it lies deepest, and is bilinear.
// That of [NewCoadd] interpolates every image with a Lanczos kernel, and combines them.
//
// Projections are evaluated exactly on a lattice, which is refined until the positions interpolated
// between its points are good to 0.05 pixel, or a quarter of that in a co-add. Where the output is coarser
// than an image, values are area means. A pixel's value depends only on its square and its sources: not on
// the cache, nor on the vector unit, nor, unless values are clipped, on which part of the square is drawn.
package reproject
