package viewer_test

import (
	"bufio"
	"bytes"
	"image"
	"image/png"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/terasweep/terasweep/internal/sky/viewer"
	"github.com/terasweep/terasweep/internal/testkit"
	"github.com/terasweep/terasweep/internal/testkit/browser"
)

const width, height = 1040, 560

func needEngine(t *testing.T) {
	t.Helper()
	if viewer.EmbeddedEngine() == "" {
		t.Skip("no viewer engine in this build; run scripts/engine.sh")
	}
}

// startView runs terasweep view until the test ends, and returns its address.
func startView(t *testing.T, dir string) string {
	t.Helper()
	needEngine(t)
	cmd := testkit.Command(t, 0, "view", dir, "--listen", "127.0.0.1:0")
	stderr, err := cmd.StderrPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = cmd.Process.Signal(syscall.SIGTERM)
		if err := cmd.Wait(); err != nil {
			t.Errorf("view ended with %v", err)
		}
	})
	line, _ := bufio.NewReader(stderr).ReadString('\n')
	url := regexp.MustCompile(`http://\S+/`).FindString(line)
	if url == "" {
		t.Fatalf("view said %q", line)
	}
	return url
}

type page struct {
	*browser.Page
	t   *testing.T
	url string
}

func openPage(t *testing.T, dir string) page {
	t.Helper()
	url := startView(t, dir)
	p := page{browser.Open(t, url, width, height), t, url}
	p.settle()
	return p
}

// settle waits until the camera is at rest and every tile in view is drawn.
func (p page) settle() {
	p.t.Helper()
	p.WaitFor(`document.body.dataset.state == "ready" || !document.getElementById("failure").hidden`)
	if failure := p.text("failure"); failure != "" {
		p.t.Fatal(failure)
	}
}

func (p page) text(id string) (text string) {
	p.t.Helper()
	p.Eval(`document.getElementById("`+id+`").textContent`, &text)
	return text
}

func (p page) press(keys string) {
	p.t.Helper()
	p.Run(chromedp.KeyEvent(keys))
	p.settle()
}

func (p page) goTo(target string) {
	p.t.Helper()
	p.Eval(`document.getElementById("target").select()`, nil)
	p.press(target + kb.Enter)
}

func (p page) picture() image.Image {
	p.t.Helper()
	picture, err := png.Decode(bytes.NewReader(p.Screenshot()))
	if err != nil {
		p.t.Fatal(err)
	}
	return picture
}

// checkSelfContained fails the test if the page raised an error or asked for anything from another
// server, even if its own policy then blocked the request.
func (p page) checkSelfContained() {
	p.t.Helper()
	var blocked []string
	// The sentinel's own violation shows that the earlier ones have all been reported.
	p.Eval(`new Promise(done => {
		const urls = [];
		new ReportingObserver(reports => {
			urls.push(...reports.map(report => report.body.blockedURL));
			if (urls.some(url => url.endsWith("/sentinel"))) done(urls);
		}, {types: ["csp-violation"], buffered: true}).observe();
		new Image().src = location.origin.replace("127.0.0.1", "localhost") + "/sentinel";
	})`, &blocked)
	for _, url := range append(blocked, p.Requests()...) {
		if !strings.HasPrefix(url, p.url) && !strings.HasPrefix(url, "data:") && !strings.HasSuffix(url, "/sentinel") {
			p.t.Errorf("the page asked for %s", url)
		}
	}
	if problems := p.Problems(); len(problems) > 0 {
		p.t.Errorf("problems on the page: %q", problems)
	}
}

// centroid is the mean position, from the centre of the window, of the pixels near it that are lit.
func centroid(picture image.Image, reach int, lit func(r, g, b uint32) bool) (x, y float64, count int) {
	for j := -reach; j < reach; j++ {
		for i := -reach; i < reach; i++ {
			if r, g, b, _ := picture.At(width/2+i, height/2+j).RGBA(); lit(r>>8, g>>8, b>>8) {
				x, y, count = x+float64(i)+0.5, y+float64(j)+0.5, count+1
			}
		}
	}
	return x / float64(count), y / float64(count), count
}
