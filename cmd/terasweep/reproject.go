package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/terasweep/terasweep/internal/earth"
	"github.com/terasweep/terasweep/internal/earth/calendar"
	"github.com/terasweep/terasweep/internal/earth/granule"
	"github.com/terasweep/terasweep/internal/earth/regrid"
	"github.com/terasweep/terasweep/internal/earth/tilefile"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/reproject/sinusoidal"
)

func init() {
	register(reprojectCommand)
	register(func() *cobra.Command {
		return &cobra.Command{Use: earth.ReaderCommand, Hidden: true, Run: func(*cobra.Command, []string) { earth.ServeReads() }}
	})
}

type reprojectFlags struct {
	variables, tiles, formats, keep      []string
	method, overlap, unpack, daily, date string
	size                                 int
	radius                               float64
}

func reprojectCommand() *cobra.Command {
	var f reprojectFlags
	cmd := &cobra.Command{
		Use:   "reproject FILE... --var NAME -o DIR",
		Short: "Put satellite swaths, tiles and reanalyses on the MODIS sinusoidal grid",
		Long: `Reproject reads HDF-EOS swaths and grids, CF swaths and latitude-longitude grids, and writes
DIR/PRODUCT/YYYY-MM-DD/hHHvVV.nc with a quick-look picture beside it. The granules of one
product and day make one tile. Values are unpacked by the product's own rule, which is printed.`,
		Example: `  terasweep synth earth --days 2 -o modis
  terasweep reproject modis/archive/MOD07_L2 --var Dew_Point --size 240 -o dew
  terasweep reproject modis/archive/MOD13A2 --var '1 km 16 days NDVI' --tiles h18v04 \
      --keep '1 km 16 days VI Quality bits 0-1 = 0' --size 60 --method mean --format geotiff -o ndvi`,
		Args: cobra.MinimumNArgs(1),
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&f.variables, "var", nil, "`NAME` of a variable to keep, or NAME[2] for one layer; repeat it, or list several with commas")
	flags.StringSliceVar(&f.tiles, "tiles", nil, "tiles to make, as in `h28v05,h29v05` (default: all that the files reach)")
	flags.IntVar(&f.size, "size", 1200, "cells along a tile")
	flags.Float64Var(&f.radius, "radius", 0, "how many `METRES` a cell may lie from a swath's pixel (default: enough to leave no holes)")
	flags.StringVar(&f.method, "method", "nearest", "nearest, mean or mode by area, or bilinear; flags and classes are never blended")
	flags.StringVar(&f.overlap, "overlap", "nearest", "where granules overlap, take the nearest valid pixel, or their mean")
	flags.StringArrayVar(&f.keep, "keep", nil, "keep only the pixels that pass a `TEST`, such as 'QC_Day bits 0-1 = 0' or 'Sensor_Zenith < 40'")
	flags.StringVar(&f.unpack, "unpack", "", "`RULE` for scale and offset: cf, hdf, divide, none or reflectance (default: the product's own)")
	flags.StringVar(&f.daily, "daily", "", "how a day's steps or overpasses become one value: mean, min, max or sum (default: the sum of amounts, the mean of other steps)")
	flags.StringVar(&f.date, "date", "", "`YYYY-MM-DD` for files that give no date")
	flags.StringSliceVar(&f.formats, "format", nil, "also write each variable as `geotiff,npy`")
	return launched(cmd, "output `folder`", func(ctx context.Context, l *launch, args []string) error {
		r, err := f.reprojection()
		if err != nil {
			return exit.Shared(exit.With(exit.BadInput, err))
		}
		if l.DryRun {
			r.Plan = l.Stdout
		}
		return r.Run(ctx, l.World, l.Options, args)
	})
}

func (f *reprojectFlags) reprojection() (r earth.Reprojection, err error) {
	switch {
	case len(f.variables) == 0:
		return r, fmt.Errorf("name a variable with --var; an unknown name, such as --var '?', lists those in the file")
	case f.size < 1 || f.size > regrid.MaxSize:
		return r, fmt.Errorf("--size %d: give a number from 1 to %d", f.size, regrid.MaxSize)
	case !(f.radius >= 0 && f.radius <= regrid.MaxRadius):
		return r, fmt.Errorf("--radius %g: give metres, up to %d", f.radius, regrid.MaxRadius)
	}
	note := func(flag string, problem error) {
		if problem != nil {
			err = cmp.Or(err, fmt.Errorf("--%s: %w", flag, problem))
		}
	}
	r.Size, r.Radius = f.size, f.radius
	v := regrid.Variable{Request: granule.Request{Daily: granule.Mean, DailyGiven: f.daily != ""}}
	note("method", regrid.Choose(&v.Method, f.method, regrid.Methods))
	note("overlap", regrid.Choose(&r.Overlap, f.overlap, regrid.Overlaps))
	note("unpack", regrid.Choose(&v.Unpack, f.unpack, granule.Rules))
	note("daily", regrid.Choose(&v.Daily, f.daily, granule.Dailies))
	for _, text := range f.keep {
		filter, problem := granule.ParseFilter(text)
		note("keep", problem)
		v.Keep = append(v.Keep, filter)
	}
	for _, name := range f.variables {
		v.Variable = granule.Selector(name)
		r.Variables = append(r.Variables, v)
	}
	note("var", r.CheckNames())
	for _, name := range f.formats {
		var format tilefile.Format
		if note("format", regrid.Choose(&format, name, tilefile.Formats)); format != "" && !slices.Contains(r.Formats, format) {
			r.Formats = append(r.Formats, format)
		}
	}
	for _, name := range f.tiles {
		tile, problem := sinusoidal.ParseTile(name)
		if note("tiles", problem); !slices.Contains(r.Tiles, tile) {
			r.Tiles = append(r.Tiles, tile)
		}
	}
	if f.date != "" {
		day, problem := calendar.Parse(f.date)
		note("date", problem)
		r.Undated = &day
	}
	return r, err
}
