// Package region reads polygons from GeoJSON (RFC 7946), and finds how much of each cell of a grid they cover.
package region

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/terasweep/terasweep/internal/format/proj"
	"github.com/terasweep/terasweep/internal/user/inputs"
)

// MaxBytes limits a file.
const MaxBytes = 256 << 20

// A Region is all the polygons of one name.
type Region struct {
	Name     string
	polygons []polygon
}

// A polygon is an outer ring, and its holes.
type polygon []ring

// A ring is longitudes and latitudes, which run anticlockwise around land and clockwise around a hole.
type ring []point

type point struct{ x, y float64 }

// An object is any of GeoJSON's.
type object struct {
	Type                 string
	ID                   json.RawMessage
	Properties           map[string]json.RawMessage
	Features, Geometries []object
	Geometry             *object
	Coordinates          json.RawMessage
	CRS                  json.RawMessage // from before the standard, and still written by GDAL and QGIS
}

// Read names each region by the given property, or if that is "" by one that looks like a name. Its errors name the file.
func Read(path, property string) ([]Region, error) {
	regions, err := read(path, property)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return regions, nil
}

func read(path, property string) (regions []Region, err error) {
	if info, err := os.Stat(path); err == nil && info.Size() > MaxBytes {
		return nil, fmt.Errorf("it is over the limit of %d MiB; simplify its polygons", MaxBytes>>20)
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	var root object
	if err := json.Unmarshal([]byte(strings.TrimPrefix(inputs.AsUTF8(string(content)), "\ufeff")), &root); err != nil {
		return nil, fmt.Errorf("not GeoJSON (%w); convert it with ogr2ogr -t_srs EPSG:4326 areas.geojson", err)
	}
	system, err := root.system()
	if err != nil {
		return nil, fmt.Errorf("its crs: %w", err)
	}
	features := root.Features
	if root.Type != "FeatureCollection" {
		features = []object{root}
	}
	places := map[string]int{}
	for i, feature := range features {
		name, err := feature.name(property)
		name = cmp.Or(name, fmt.Sprint("region ", i+1))
		polygons, problem := feature.polygons(system, root.CRS != nil)
		if err := cmp.Or(err, problem); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		} else if polygons == nil {
			continue
		}
		if _, known := places[name]; !known {
			places[name] = len(regions)
			regions = append(regions, Region{Name: name})
		}
		r := &regions[places[name]]
		r.polygons = append(r.polygons, polygons...)
	}
	if regions == nil {
		return nil, errors.New("it has no polygon; give points as sites")
	}
	return regions, nil
}

func (o object) system() (*proj.CRS, error) {
	var named struct{ Properties struct{ Name string } }
	_ = json.Unmarshal(o.CRS, &named) // any other form leaves the coordinates to be checked as degrees
	if name := named.Properties.Name; name != "" && !strings.HasSuffix(name, "CRS84") {
		return proj.Parse(name)
	}
	return proj.WGS84, nil
}

func text(value json.RawMessage) string {
	var s string
	if json.Unmarshal(value, &s) == nil {
		return strings.TrimSpace(s)
	}
	return string(value)
}

func (o object) name(property string) (string, error) {
	keys := slices.Sorted(maps.Keys(o.Properties))
	wanted := []string{"name", "basin", "region", "id"}
	if property != "" {
		wanted = []string{property}
	}
	for _, name := range wanted {
		if i := slices.IndexFunc(keys, func(key string) bool { return strings.EqualFold(key, name) }); i >= 0 {
			// QGIS writes null for a field that was left empty.
			if value := text(o.Properties[keys[i]]); value != "" || property != "" {
				return value, nil
			}
		}
	}
	if property != "" {
		return "", fmt.Errorf("no property %s; it has %s", property, cmp.Or(strings.Join(keys, ", "), "none"))
	}
	return text(o.ID), nil
}

func (o object) polygons(system *proj.CRS, fromGIS bool) (polygons []polygon, err error) {
	coordinates := make([][][][]float64, 1)
	switch o.Type {
	case "Polygon":
		err = json.Unmarshal(o.Coordinates, &coordinates[0])
	case "MultiPolygon":
		err = json.Unmarshal(o.Coordinates, &coordinates)
	}
	if err != nil {
		return nil, fmt.Errorf("its coordinates are not those of a %s", o.Type)
	}
	for _, given := range coordinates {
		var rings polygon
		for i, positions := range given {
			if len(positions) == 0 {
				continue
			}
			if positions, err = inDegrees(positions, system); err != nil {
				return nil, err
			}
			r, err := newRing(positions, i > 0, fromGIS)
			if err != nil {
				return nil, err
			}
			rings = append(rings, r)
		}
		if rings != nil {
			polygons = append(polygons, rings)
		}
	}
	if o.Geometry != nil {
		o.Geometries = append(o.Geometries, *o.Geometry)
	}
	for _, part := range o.Geometries {
		more, err := part.polygons(system, fromGIS)
		if err != nil {
			return nil, err
		}
		polygons = append(polygons, more...)
	}
	return polygons, nil
}

// inDegrees converts a ring from another system, with enough points that its edges stay straight in that one.
func inDegrees(positions [][]float64, system *proj.CRS) (converted [][]float64, err error) {
	const longest, mostSteps = 500, 10_000 // metres, and to an edge
	if system == proj.WGS84 || slices.ContainsFunc(positions, func(p []float64) bool { return len(p) < 2 }) {
		return positions, nil
	}
	// Some programs convert the coordinates, and leave the name of their old system.
	if !system.Geographic && system.Metres < 10 && !slices.ContainsFunc(positions, func(p []float64) bool { return !isLonLat(p) }) {
		return positions, nil
	}
	projection, err := system.Projection()
	if err != nil {
		return nil, err
	}
	var xs, ys []float64
	for i, a := range positions {
		b, steps := positions[(i+1)%len(positions)], 1.0
		if !system.Geographic {
			steps = min(math.Floor(math.Hypot(b[0]-a[0], b[1]-a[1])*system.Metres/longest)+1, mostSteps)
		}
		for k := 0.0; k < steps; k++ {
			xs, ys = append(xs, a[0]+(b[0]-a[0])*k/steps), append(ys, a[1]+(b[1]-a[1])*k/steps)
		}
	}
	projection.ToLonLat(xs, ys)
	for i, lon := range xs {
		if math.IsNaN(lon) {
			return nil, fmt.Errorf("it reaches off the globe in %s", system.Name)
		}
		converted = append(converted, []float64{lon, ys[i]})
	}
	return converted, nil
}

func isLonLat(p []float64) bool {
	return len(p) >= 2 && math.Abs(p[0]) <= 360.001 && math.Abs(p[1]) <= 90.001
}
