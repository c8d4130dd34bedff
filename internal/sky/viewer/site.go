package viewer

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/page"
	"github.com/terasweep/terasweep/internal/sky/manifest"
)

//go:embed page
var pageFolder embed.FS

//go:embed body.html
var body string

//go:embed style.css
var style string

// withoutEngine is the body of a page that cannot fly.
const withoutEngine = `<main><p><img src="preview.png" alt="The sky"></p><p><a href="report.html">Report</a></p>
<p>The terasweep that wrote this page was built without the WorldWide Telescope engine.
Run terasweep pyramid with one that has it to make the page zoomable.</p></main>`

// A site is the page and all that it loads but the tiles, by their addresses relative to it.
type site map[string][]byte

// policy has the browser refuse any request to another server.
func policy() string {
	sum := sha256.Sum256([]byte(style))
	return fmt.Sprintf("default-src 'self'; style-src 'sha256-%s'; img-src 'self' data: blob:", base64.StdEncoding.EncodeToString(sum[:]))
}

func newSite(scene *scene, engine []byte) (site, error) {
	sceneJSON, err := json.Marshal(scene)
	if err != nil {
		return nil, err
	}
	// A plain file server sends no policy, so the page holds its own.
	meta := page.Markup(`<meta http-equiv="Content-Security-Policy" content="%s">`, policy())
	index := strings.Replace(string(page.Shell("terasweep", style, page.HTML(body))), "<title>", string(meta)+"<title>", 1)
	s := site{manifest.PageName: []byte(index)}
	add := func(name string, content []byte) { s[path.Join(manifest.ViewerName, name)] = content }
	add("engine.js", engine)
	add("scene.json", sceneJSON)
	// The engine asks for these, and raises an alert if they are missing.
	for _, name := range []string{"constellations.txt", "moons.txt", "ConstellationNamePositions_v2_EN.txt"} {
		add("assets/"+name, nil)
	}
	var blank bytes.Buffer
	if err := png.Encode(&blank, image.NewAlpha(image.Rect(0, 0, 1, 1))); err != nil {
		return nil, err
	}
	for _, name := range []string{"pins.png", "StarProfileAlpha.png"} { // loaded, and never drawn
		add("assets/"+name, blank.Bytes())
	}
	scripts, err := fs.Glob(pageFolder, "page/*.js")
	for _, name := range scripts {
		content, _ := pageFolder.ReadFile(name) // it is embedded
		add(path.Base(name), content)
	}
	return s, err
}

// WriteSite puts the page in the folder of a finished sky, so that any web server can show it. Files that are
// as they should be stay untouched.
func WriteSite(dir string) error {
	s, err := siteFor(dir)
	if err != nil {
		return err
	}
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(s))) { // the page comes last
		path := filepath.Join(dir, name)
		if old, err := os.ReadFile(path); err == nil && bytes.Equal(old, s[name]) {
			continue
		}
		if err := files.WriteBytes(path, s[name]); err != nil {
			return err
		}
	}
	return nil
}

func siteFor(dir string) (site, error) {
	if EmbeddedEngine() == "" {
		return site{manifest.PageName: []byte(page.Shell("terasweep", "", withoutEngine))}, nil
	}
	sky, err := openFolder(dir)
	if err != nil {
		return nil, err
	}
	scene, err := sky.describe()
	if err != nil {
		return nil, err
	}
	scene.Report = reportName
	engine, err := loadEngine("")
	if err != nil {
		return nil, err
	}
	return newSite(scene, engine)
}
