package browser

import (
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chromedp/chromedp"
)

//go:embed flaws.js
var findFlaws string

// Review fails the test if the page is hard to use on a phone or a laptop, has logged an error, or has asked
// another server for anything. If $TERASWEEP_SCREENSHOTS names a folder, it leaves both pictures there.
func (p *Page) Review(name string) {
	p.t.Helper()
	for _, window := range [][2]int64{{390, 844}, {1280, 800}} {
		p.Run(chromedp.EmulateViewport(window[0], window[1]))
		p.Eval(`new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))`, nil)
		p.WaitFor(`document.body.dataset.state != "busy"`)
		for _, flaw := range p.flaws() {
			p.t.Errorf("%s at %d pixels: %s", name, window[0], flaw)
		}
		p.savePicture(fmt.Sprintf("%s-%d.png", name, window[0]))
	}
}

func (p *Page) flaws() (flaws []string) {
	p.t.Helper()
	p.Eval(findFlaws, &flaws)
	var origin string
	p.Eval(`location.protocol == "file:" ? "file:" : location.origin + "/"`, &origin)
	for _, url := range p.Requests() {
		isOwn := func(start string) bool { return strings.HasPrefix(url, start) }
		if !slices.ContainsFunc([]string{origin, "data:", "blob:"}, isOwn) {
			flaws = append(flaws, "it asked for "+url)
		}
	}
	return slices.Concat(flaws, p.Problems(), p.Logged())
}

func (p *Page) savePicture(name string) {
	p.t.Helper()
	dir := os.Getenv("TERASWEEP_SCREENSHOTS")
	if dir == "" {
		return
	}
	var png []byte
	p.Run(chromedp.FullScreenshot(&png, 100))
	if err := os.WriteFile(filepath.Join(dir, name), png, 0o666); err != nil {
		p.t.Fatal(err)
	}
}
