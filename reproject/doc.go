// Package reproject resamples images onto TOAST pixels, or onto a flat image. It knows no file formats.
//
// An [Image] is pixels with a [Projection]. A [Mosaic] holds any number of them, and a [Renderer] draws
// squares of it, giving each pixel to the image in which it lies deepest.
//
// Projections are evaluated exactly on a lattice, which is refined until the positions interpolated
// between its points are good to 0.05 pixel. Values are bilinear where the output is as fine as the
// image, and area means where it is coarser. A pixel's value depends only on its square and its
// sources: not on which part of the square is drawn, nor on the cache, nor on the vector unit.
package reproject
