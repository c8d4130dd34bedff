// Package planes holds the inner loops over rows of pixels that the sky pipeline shares.
//
// Each exported function runs AVX2 assembly on as much of a row as fills whole vectors, and its
// pure-Go twin on the rest, or on all of it if AVX2 is false. Both give the same bits.
package planes
