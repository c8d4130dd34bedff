// Package tiles lays out, stores and publishes a TOAST image.
//
// An [Array] cuts the strip (see package toast) into square tiles, and those into chunks of 256 pixels.
// A [Store] keeps the chunks as Zarr v3, one shard for each tile. A [Pyramid] is the folder of PNG
// files that WorldWide Telescope reads. A [Cover] says where there is data, so that the cost of all of
// these follows the data and not the level.
package tiles
