package hips

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/terasweep/terasweep/internal/sky/manifest"
	"github.com/terasweep/terasweep/internal/sky/tileformat"
	"github.com/terasweep/terasweep/internal/user/say"
)

// PropertiesName is the file that describes a HiPS.
const PropertiesName = "properties"

const (
	builderName = "terasweep"
	// givenHeading comes before the properties that the user gave, so that a later run can keep them.
	givenHeading = "# Given with --property"
)

// A Description is what the properties say besides the survey's layout.
type Description struct {
	Field  manifest.Field // on which clients open
	Images int
	Cut    [2]float64 // the values of black and white
	Date   time.Time
	// InputPixelAngle is the side of the finest input's pixels, in radians.
	InputPixelAngle float64
	Given           Properties
}

// Properties are keywords with their values, in order. A keyword may repeat.
type Properties [][2]string

// Value is that of the first with the keyword, or "".
func (p Properties) Value(keyword string) string {
	if i := slices.IndexFunc(p, func(pair [2]string) bool { return pair[0] == keyword }); i >= 0 {
		return p[i][1]
	}
	return ""
}

func (p Properties) String() string {
	var text strings.Builder
	for _, pair := range p {
		fmt.Fprintf(&text, "%-20s = %s\n", pair[0], pair[1])
	}
	return text.String()
}

func parseProperties(text string) (p Properties) {
	for line := range strings.Lines(text) {
		keyword, value, found := strings.Cut(line, "=")
		if found && !strings.HasPrefix(line, "#") {
			p = append(p, [2]string{strings.TrimSpace(keyword), strings.TrimSpace(value)})
		}
	}
	return p
}

// ReadProperties returns those of the HiPS in dir, and the ones among them that its user gave.
func ReadProperties(dir string) (all, given Properties, err error) {
	content, err := os.ReadFile(filepath.Join(dir, PropertiesName))
	_, last, _ := strings.Cut(string(content), "\n"+givenHeading+"\n")
	return parseProperties(string(content)), parseProperties(last), err
}

// AreOurs reports whether terasweep wrote the HiPS.
func (p Properties) AreOurs() bool { return p.Value("hips_builder") == builderName }

// layoutKeywords tell clients how to read the tiles.
var layoutKeywords = strings.Fields(`hips_builder hips_version hips_frame hips_order hips_order_min hips_tile_width
	hips_tile_format hips_pixel_bitpix dataproduct_type dataproduct_subtype`)

var keywordForm = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_]*$`)

// ParseGiven reads the user's KEYWORD=VALUE pairs.
func ParseGiven(pairs []string) (given Properties, err error) {
	for _, pair := range pairs {
		keyword, value, _ := strings.Cut(pair, "=")
		keyword, value = strings.TrimSpace(keyword), strings.TrimSpace(value)
		switch {
		case !keywordForm.MatchString(keyword) || value == "" || strings.ContainsFunc(value, unicode.IsControl) || !utf8.ValidString(value):
			return nil, fmt.Errorf("--property %s: give KEYWORD=VALUE on one line, as in obs_title=Orion", say.Printable(pair))
		case slices.Contains(layoutKeywords, keyword):
			return nil, fmt.Errorf("--property %s: %s follows from the tiles; leave it out", pair, keyword)
		case keyword == "creator_did" && (!strings.HasPrefix(value, "ivo://") || strings.Contains(value, " ")):
			return nil, fmt.Errorf("--property %s: give an IVOA identifier, as in ivo://AUTHORITY/P/orion", pair)
		}
		given = append(given, [2]string{keyword, value})
	}
	return given, nil
}

// properties leaves out what the headers do not tell, rather than guess it.
func (s *Survey) properties(about Description, written contents) string {
	const degree = math.Pi / 180
	var p Properties
	add := func(keyword string, known bool, values ...any) {
		if known && about.Given.Value(keyword) == "" {
			p = append(p, [2]string{keyword, strings.TrimSpace(fmt.Sprintln(values...))})
		}
	}
	ra, dec := about.Field.Center[0], about.Field.Center[1]
	place, images := fmt.Sprintf("%.3f%+.3f", ra, dec), say.Plural(about.Images, "image", "images")
	if about.Field.Size >= 360 {
		place = "allsky"
	}
	filter := say.Printable(s.Scale.Band.Filter)
	date := about.Date.UTC().Format("2006-01-02T15:04Z")
	linear := s.Formats.Has(tileformat.FITS)

	add("creator_did", true, "ivo://UNK.AUTH/P/"+builderName+"/"+strings.NewReplacer("+", "p", "-", "m").Replace(place))
	add("obs_title", true, "Mosaic", place, filter)
	add("obs_description", true, "A mosaic of", images)
	add("prov_progenitor", true, images, "listed in", manifest.FileName)
	add("obs_regime", regimeOf(s.Scale.Band) != "", regimeOf(s.Scale.Band))
	for i, keyword := range []string{"t_min", "t_max"} {
		add(keyword, s.Scale.Observed[i] > 0, fmt.Sprintf("%.6f", s.Scale.Observed[i]))
	}
	for _, keyword := range []string{"em_min", "em_max"} {
		add(keyword, s.Scale.Band.Frequency > 0, short(lightSpeed/s.Scale.Band.Frequency))
	}
	add("dataproduct_type", true, "image")
	add("dataproduct_subtype", s.Channels == 3, "color")
	add("hips_version", true, "1.4")
	add("hips_builder", true, builderName)
	add("hips_creation_date", true, date)
	add("hips_release_date", true, date)
	add("hips_status", true, "public master clonableOnce")
	add("hips_frame", true, "equatorial")
	add("hips_order", true, s.Order)
	add("hips_order_min", true, 0)
	add("hips_tile_width", true, TileSide)
	add("hips_tile_format", true, s.Formats)
	add("hips_hierarchy", true, "mean")
	add("hips_pixel_bitpix", linear, -32)
	add("hips_pixel_cut", s.Channels == 1, short(about.Cut[0]), short(about.Cut[1]))
	add("hips_data_range", linear && written.Least < written.Most, written.Least, written.Most)
	add("hips_pixel_scale", true, short(PixelAngle(s.Order)/degree))
	add("s_pixel_scale", true, short(cmp.Or(about.InputPixelAngle, PixelAngle(s.Order))/degree))
	add("hips_initial_ra", true, fmt.Sprintf("%.6f", ra))
	add("hips_initial_dec", true, fmt.Sprintf("%.6f", dec))
	add("hips_initial_fov", true, short(min(about.Field.Size, 180)))
	add("hips_estsize", true, (written.Bytes+1023)/1024)
	add("moc_sky_fraction", true, short(written.Coverage.skyFraction()))
	if len(about.Given) == 0 {
		return p.String()
	}
	return p.String() + givenHeading + "\n" + about.Given.String()
}

func short(value float64) string { return strconv.FormatFloat(value, 'g', 7, 64) }
