package frames

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terasweep/terasweep/internal/ranks"
	"github.com/terasweep/terasweep/mpi"
)

// A Companion is a file that describes the image beside it.
type Companion struct {
	Path string
	Role Role
	Word string // the part of its name that tells its role
}

// A naming is how an archive names a set of files: alike, but for one word. A companion's word replaces one of
// the images' words, or is added to the name if those include "-".
type naming struct {
	images string
	words  map[string]Role
}

var namings = []naming{
	// SWarp, drizzle, Pan-STARRS, Montage, the Legacy Surveys, CASA, WSClean and others
	{"- sci science image img pbcor drz drc", wordTable(map[Role]string{
		Weight:      "weight weights wht wgt wt invvar ivar ivm cov coverage area expmap conf",
		Flags:       "mask msk flag flags dq bpm",
		Uncertainty: "err error unc sigma rms noise var variance",
		Ancillary: "ctx exp expwt num nexp maskbits depth galdepth chi2 psfsize model blobmodel psf pb residual dirty sumwt bkg " +
			"preview thumb thumbnail quicklook",
	})},
	// DECam and the other NOIRLab cameras: calibrated, projected, stacked and sky-subtracted
	{"ooi", wordTable(map[Role]string{Weight: "oow", Flags: "ood"})},
	{"opi", wordTable(map[Role]string{Weight: "opw", Flags: "opd"})},
	{"osi osj", wordTable(map[Role]string{Weight: "osw ose", Flags: "osd"})},
	{"oki", wordTable(map[Role]string{Weight: "okw", Flags: "okd"})},
	// WISE and GALEX
	{"int", wordTable(map[Role]string{Weight: "cov rrhr", Uncertainty: "unc", Ancillary: "msk cnt skybg intbgsub flags wt objmask"})},
	// Spitzer
	{"maic mosaic", wordTable(map[Role]string{Weight: "mcov", Uncertainty: "munc", Ancillary: "mmsk"})},
	{"bcd cbcd", wordTable(map[Role]string{Flags: "bimsk imsk", Uncertainty: "bunc cbunc", Ancillary: "bbmsk bdmsk brmsk"})},
	// ZTF, and HST's WFPC2
	{"sciimg", wordTable(map[Role]string{Flags: "mskimg", Ancillary: "scimrefdiffimg diffimgpsf sciimgdaopsfcent"})},
	{"c0m", wordTable(map[Role]string{Flags: "c1m"})},
}

const headSuffix = ".head"

// Stem is a file's name without the endings of its format.
func Stem(path string) string {
	name := filepath.Base(path)
	for IsImageName(name) && filepath.Ext(name) != name {
		name = strings.TrimSuffix(name, filepath.Ext(name))
	}
	return name
}

// stemPath is the same for all forms of one image.
func stemPath(path string) string {
	return filepath.Join(filepath.Dir(path), strings.ToLower(Stem(path)))
}

// owners visits the stemPath of each image whose companion a file would be.
func owners(path string, visit func(owner string, c Companion)) {
	if image, ok := strings.CutSuffix(path, headSuffix); ok {
		visit(stemPath(image), Companion{Path: path, Role: Head})
	}
	if !IsImageName(path) {
		return
	}
	dir, stem := filepath.Split(stemPath(path))
	if IsPictureName(path) {
		visit(dir+stem, Companion{Path: path, Role: Ancillary})
	}
	end := 0
	for _, word := range strings.FieldsFunc(stem, isSeparator) {
		start := end + strings.Index(stem[end:], word)
		end = start + len(word)
		for _, n := range namings {
			c := Companion{path, n.words[word], word}
			if c.Role == Unnamed {
				continue
			}
			if IsPictureName(path) {
				c.Role = Ancillary
			}
			for image := range strings.FieldsSeq(n.images) {
				if image == "-" {
					visit(dir+strings.TrimLeftFunc(stem[:max(start-1, 0)]+stem[end:], isSeparator), c)
				} else {
					visit(dir+stem[:start]+image+stem[end:], c)
				}
			}
		}
	}
}

// Sorted is a list of files, told apart by their names.
type Sorted struct {
	Images []string
	// Companions holds, by image, the files that say where it lies, where it has data or how noisy it is, whether or not they were listed.
	Companions map[string][]Companion
	// NotSky are the listed files that belong to one of the images.
	NotSky []string
}

// Sort finds the images among some files, and their companions on any node. It is collective.
func Sort(world *mpi.World, paths []string) Sorted {
	beside := findBeside(world, paths)
	byStem, listed := map[string][]string{}, map[string]bool{}
	for _, path := range paths {
		listed[filepath.Clean(path)] = true
		if !IsPictureName(path) {
			byStem[stemPath(path)] = append(byStem[stemPath(path)], path)
		}
	}
	beside = slices.DeleteFunc(beside, func(path string) bool { return listed[path] })

	s, owned := Sorted{Companions: map[string][]Companion{}}, map[string]bool{}
	for _, path := range slices.Concat(paths, beside) {
		owners(path, func(owner string, c Companion) {
			for _, image := range byStem[owner] {
				if image == path {
					continue
				}
				owned[path] = true
				if c.Role == Weight || c.Role == Flags || c.Role == Uncertainty || c.Role == Head {
					s.Companions[image] = append(s.Companions[image], c)
				}
			}
		})
	}
	for _, path := range paths {
		if owned[path] {
			s.NotSky = append(s.NotSky, path)
		} else {
			s.Images = append(s.Images, path)
		}
	}
	return s
}

// findBeside lists the files in the paths' folders that are named like companions. The ranks of each node share the folders.
func findBeside(world *mpi.World, paths []string) []string {
	dirs := map[string]bool{}
	for _, path := range paths {
		dirs[filepath.Dir(path)] = true
	}
	var found []string
	neighbours := world.Nodes()[world.NodeOf(world.Rank())].Ranks
	for i, dir := range slices.Sorted(maps.Keys(dirs)) {
		if neighbours[i%len(neighbours)] != world.Rank() {
			continue
		}
		files, _ := os.ReadDir(dir) // it may be on another node
		for _, file := range files {
			owners(filepath.Join(dir, file.Name()), func(_ string, c Companion) { found = append(found, c.Path) })
		}
	}
	found = slices.Concat(ranks.Gather(world, slices.Compact(found))...)
	slices.Sort(found)
	return ranks.Broadcast(world, slices.Compact(found))
}

// Files are an image's path and then its companions'.
func Files(path string, companions []Companion) []string {
	files := []string{path}
	for _, c := range companions {
		files = append(files, c.Path)
	}
	return files
}

// At is a copy of the companions with the paths at which this node can read them.
func At(companions []Companion, paths []string) []Companion {
	companions = slices.Clone(companions)
	for i := range companions {
		companions[i].Path = paths[i]
	}
	return companions
}
