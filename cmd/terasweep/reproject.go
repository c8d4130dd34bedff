package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/terasweep/terasweep/internal/earth"
)

func reprojectCommand() *cobra.Command {
	var f earth.ReprojectFlags
	cmd := &cobra.Command{
		Use:   "reproject FILE... --var NAME -o DIR",
		Short: "Put satellite swaths, tiles and reanalyses on any map, or on MODIS tiles",
		Long: `Reproject reads HDF-EOS swaths and grids, CF netCDF, GeoTIFF and zip files of those. With --crs
or --like it writes DIR/PRODUCT/YYYY-MM-DD/map.nc, and otherwise MODIS tiles such as h18v04.nc,
each with a quick-look picture. The granules of one product and day are joined. Values are
unpacked by the product's own rule, which is printed.`,
		Example: `  terasweep synth earth --days 2 -o modis
  terasweep reproject modis/archive/MOD07_L2 --var Dew_Point --size 240 -o dew
  terasweep reproject modis/archive/MOD07_L2 --var Dew_Point --crs EPSG:4326 --resolution 0.1 -o dew-map
  terasweep reproject modis/archive/MOD13A2 --var '1 km 16 days NDVI' --tiles h18v04 \
      --keep '1 km 16 days VI Quality bits 0-1 = 0' --size 60 --method mean --format geotiff -o ndvi`,
		Args: cobra.MinimumNArgs(1),
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&f.Variables, "var", nil, "`NAME` of a variable to keep, or NAME[2] for one layer; repeat it, or list several with commas")
	flags.StringVar(&f.CRS, "crs", "", "make one map in this `CRS`, as PROJ takes it: EPSG:4326, a PROJ string or WKT")
	flags.StringVar(&f.Resolution, "resolution", "", "the `SIDE` of the map's cells in the CRS's units, or their width,height")
	flags.StringVar(&f.Bounds, "bounds", "", "the map's outer edges in the CRS's units, `XMIN,YMIN,XMAX,YMAX`, x or longitude first (default: all that the files reach)")
	flags.StringVar(&f.Like, "like", "", "make one map on the grid of this GeoTIFF, netCDF or HDF `FILE`")
	flags.StringVar(&f.Area, "area", "", "take the tiles or the map's bounds from the polygons in this GeoJSON `FILE`")
	flags.StringVar(&f.Overpass, "overpass", "", "`CHOICE` among swaths: day or night, nadir or a local solar time such as 13:30, or one of each")
	flags.StringSliceVar(&f.Tiles, "tiles", nil, "tiles to make, as in `h28v05,h29v05` (default: all that the files reach)")
	flags.IntVar(&f.Size, "size", earth.DefaultSize, "cells along a tile")
	flags.Float64Var(&f.Radius, "radius", 0, "how many `METRES` a cell may lie from a swath's pixel (default: enough to leave no holes)")
	flags.StringVar(&f.Method, "method", "nearest", "nearest, mean or mode by area, or bilinear; flags and classes are never blended")
	flags.StringVar(&f.Overlap, "overlap", "nearest", "where granules overlap, take the nearest valid pixel, or their mean")
	flags.StringArrayVar(&f.Keep, "keep", nil, "keep only the pixels that pass a `TEST`, such as 'QC_Day bits 0-1 = 0' or 'Sensor_Zenith < 40'")
	flags.StringVar(&f.Unpack, "unpack", "", "`RULE` for scale and offset: cf, hdf, divide, none or reflectance (default: the product's own)")
	flags.StringVar(&f.Daily, "daily", "", "how a day's steps or overpasses become one value: mean, min, max or sum (default: the sum of amounts, the mean of other steps)")
	flags.StringVar(&f.Product, "product", "", "take all the files as one product of this `NAME`, such as the tiles of an elevation model (default: by their names)")
	flags.StringVar(&f.Date, "date", "", "`YYYY-MM-DD` for files that give no date")
	flags.StringSliceVar(&f.Formats, "format", nil, "also write each variable as `geotiff,npy`")
	return launched(cmd, "output `folder`", func(ctx context.Context, l *launch, args []string) error {
		return earth.ReprojectFiles(ctx, l.World, l.Options, f, args)
	})
}
