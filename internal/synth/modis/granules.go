package modis

import (
	"math"

	"github.com/terasweep/terasweep/internal/earth/calendar"
	"github.com/terasweep/terasweep/internal/format/array"
	"github.com/terasweep/terasweep/internal/format/hdfeos"
	"github.com/terasweep/terasweep/internal/format/netcdf"
	"github.com/terasweep/terasweep/reproject/sinusoidal"
)

const kelvin = 273.15

var label = array.Attributes{array.Text("comment", "Synthetic data, made by terasweep synth earth")}

func data(name string, kind array.Kind, dims []array.Dim, values []float64, attributes ...array.Attribute) array.Data {
	return array.Data{Variable: array.Variable{Name: name, Kind: kind, Dims: dims, Attributes: attributes}, Values: array.From(kind, values...)}
}

func packed(units string, scale, offset, fill, low, high float64) array.Attributes {
	return array.Attributes{
		array.Text("units", units), array.Numbers("scale_factor", array.Float64, scale), array.Numbers("add_offset", array.Float64, offset),
		array.Numbers("_FillValue", array.Int16, fill), array.Numbers("valid_range", array.Int16, low, high),
	}
}

// writeSwath makes a granule of 10 km pixels around a point, tilted like an orbit, and packed as the
// atmosphere products are. Its dew point has gaps under clouds.
func (p planet) writeSwath(path string, day calendar.Day, lat0, lon0 float64) error {
	const rows, cols, step, tilt, fill = 203, 135, 10_000 / sinusoidal.EarthRadius, 0.2, -32768
	sin0, cos0 := math.Sincos(lat0 * math.Pi / 180)
	var lats, lons, dew []float64
	for row := range rows {
		for col := range cols {
			along, across := (rows/2-float64(row))*step, (float64(col)-cols/2)*step
			north, east := along-tilt*across, across+tilt*along // on the plane that touches the centre
			x, z := cos0-north*sin0, sin0+north*cos0
			lat, lon := math.Atan2(z, math.Hypot(x, east))*180/math.Pi, lon0+math.Atan2(east, x)*180/math.Pi
			stored := math.Round((p.dewPoint(lat, lon, day)+kelvin)*100) - 15000
			if p.cloudy(lat, lon, day) {
				stored = fill
			}
			lats, lons, dew = append(lats, lat), append(lons, lon), append(dew, stored)
		}
	}
	names, dims := []string{"Cell_Along_Swath", "Cell_Across_Swath"}, []array.Dim{{Name: "Cell_Along_Swath:mod07", Size: rows}, {Name: "Cell_Across_Swath:mod07", Size: cols}}
	swath := hdfeos.Swath{
		Name: "mod07", GeoFields: []hdfeos.Field{{Name: "Latitude", Dims: names}, {Name: "Longitude", Dims: names}}, Fields: []hdfeos.Field{{Name: "Dew_Point", Dims: names}},
	}
	return hdfeos.Write(path, hdfeos.Structure{Swaths: []hdfeos.Swath{swath}}, label, []array.Data{
		data("Latitude", array.Float32, dims, lats), data("Longitude", array.Float32, dims, lons),
		data("Dew_Point", array.Int16, dims, dew, packed("K", 0.01, -15000, fill, 0, 20000)...),
	})
}

// writeVegetation makes a 16-day tile, whose scale is a divisor. Its cloudy pixels are valid but
// wrong, and only their quality bits tell.
func (p planet) writeVegetation(path string, day calendar.Day, tile sinusoidal.Tile) error {
	const size, ndviName, qualityName, cloudyBits, otherBits = 240, "1 km 16 days NDVI", "1 km 16 days VI Quality", 2, 0x0840
	g := sinusoidal.Grid{Tile: tile, Size: size}
	var ndvi, quality []float64
	for r := range size {
		row := g.Row(r)
		for col := range size {
			if r/12%10 == 1 && col/12%10 == 1 {
				ndvi, quality = append(ndvi, 300), append(quality, otherBits+cloudyBits)
			} else {
				ndvi, quality = append(ndvi, math.Round(1e4*p.ndvi(row.Lat, row.Lon(col), day))), append(quality, otherBits)
			}
		}
	}
	left, top := g.X(0)-g.CellWidth()/2, g.Y(0)+g.CellWidth()/2
	names, dims := []string{"YDim", "XDim"}, []array.Dim{{Name: "YDim:MODIS_Grid", Size: size}, {Name: "XDim:MODIS_Grid", Size: size}}
	grid := hdfeos.Grid{
		Name: "MODIS_Grid", Cols: size, Rows: size, UpperLeft: [2]float64{left, top}, LowerRight: [2]float64{left + sinusoidal.TileWidth, top - sinusoidal.TileWidth},
		Projection: hdfeos.Sinusoidal, Parameters: append([]float64{sinusoidal.EarthRadius}, make([]float64, 12)...),
		Fields: []hdfeos.Field{{Name: ndviName, Dims: names}, {Name: qualityName, Dims: names}},
	}
	return hdfeos.Write(path, hdfeos.Structure{Grids: []hdfeos.Grid{grid}}, label, []array.Data{
		data(ndviName, array.Int16, dims, ndvi, packed("NDVI", 1e4, 0, -3000, -2000, 1e4)...),
		data(qualityName, array.Uint16, dims, quality, array.Text("units", "bit field")),
	})
}

// writeWeather makes a day of a reanalysis over a box: four steps, half a degree apart.
func (p planet) writeWeather(path string, day calendar.Day, west, south, east, north float64) error {
	const step = 0.5
	var lats, lons []float64
	for lat := math.Ceil(north) + 1; lat >= south-1; lat -= step {
		lats = append(lats, lat)
	}
	for lon := math.Floor(west) - 1; lon <= east+1; lon += step {
		lons = append(lons, lon)
	}
	hours := []float64{0, 6, 12, 18}
	dims := []array.Dim{{Name: "time", Size: len(hours)}, {Name: "latitude", Size: len(lats)}, {Name: "longitude", Size: len(lons)}}
	field := func(name, units string, at func(lat, lon, hour float64) float64) array.Data {
		var values []float64
		for _, hour := range hours {
			for _, lat := range lats {
				for _, lon := range lons {
					values = append(values, at(lat, lon, hour))
				}
			}
		}
		return data(name, array.Float32, dims, values, array.Text("units", units))
	}
	return netcdf.Write(path, label, []array.Data{
		data("time", array.Int32, dims[:1], hours, array.Text("units", "hours since "+day.String())),
		data("latitude", array.Float32, dims[1:2], lats, array.Text("units", "degrees_north")),
		data("longitude", array.Float32, dims[2:], lons, array.Text("units", "degrees_east")),
		field("t2m", "K", func(lat, lon, hour float64) float64 { return p.temperature(lat, lon, day, hour) + kelvin }),
		field("d2m", "K", func(lat, lon, _ float64) float64 { return p.dewPoint(lat, lon, day) + kelvin }),
		field("sp", "Pa", func(lat, lon, _ float64) float64 { return 1000 * p.pressure(lat, lon) }),
		field("u10", "m s**-1", func(lat, lon, _ float64) float64 { u, _ := p.wind(lat, lon, day); return u }),
		field("v10", "m s**-1", func(lat, lon, _ float64) float64 { _, v := p.wind(lat, lon, day); return v }),
		field("ssrd", "J m**-2", func(lat, lon, _ float64) float64 { return 1e6 * p.shortwave(lat, lon, day) / float64(len(hours)) }),
	})
}
