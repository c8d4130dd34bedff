package viewer_test

import (
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/terasweep/terasweep/internal/testkit"
	"github.com/terasweep/terasweep/internal/testkit/browser"
)

// publishedSky makes the sky of twoFrames, and moves it to a folder of a web site. The inputs are deleted.
func publishedSky(t *testing.T, options ...string) (site string) {
	frames, dir, site := t.TempDir(), filepath.Join(t.TempDir(), "sky"), t.TempDir()
	testkit.Python(t, twoFrames, frames, fmt.Sprint(starRA), fmt.Sprint(starDec))
	testkit.Run(t, 0, append([]string{"sky", frames, "-o", dir, "--stretch", "linear", "--range", "0,1000"}, options...)...).Expect(t, 0)
	for _, err := range []error{os.Rename(dir, filepath.Join(site, "my <i>sky")), os.RemoveAll(frames)} {
		if err != nil {
			t.Fatal(err)
		}
	}
	return site
}

const publishedPath = "/my%20%3Ci%3Esky/"

// checkOpensOnTheData looks where only one frame or the other has data, and outside both.
func checkOpensOnTheData(t *testing.T, p page) {
	t.Helper()
	picture := p.picture()
	grey := func(x, y int) uint32 { r, _, _, _ := picture.At(width/2+x, height/2+y).RGBA(); return r >> 8 }
	if east, west, north := grey(-170, 40), grey(170, 40), grey(0, -170); min(east, west) < 30 || north > 5 {
		t.Errorf("the page is not on the data: grey levels %d and %d in it, and %d beside it", east, west, north)
	}
}

func TestAPlainFileServerShowsBothPyramids(t *testing.T) {
	needEngine(t)
	server := httptest.NewServer(http.FileServer(http.Dir(publishedSky(t, "--pyramid", "toast,hips", "--tiles", "jpeg"))))
	defer server.Close()
	p := page{browser.Open(t, server.URL+publishedPath, width, height), t, server.URL + publishedPath}
	p.settle()
	checkOpensOnTheData(t, p)
	if name := p.text("name"); name != "my <i>sky" {
		t.Errorf("the page is called %q", name)
	}
	var report string
	p.Eval(`document.getElementById("report").href`, &report)
	if status := get(t, report); status != http.StatusOK {
		t.Errorf("%s: status %d", report, status)
	}
	checkStar(t, p, "level 12 of 12", "/pyramid/12/")

	p.Run(chromedp.Click("#other"))
	p.WaitFor(`document.getElementById("level").textContent.startsWith("order")`)
	p.settle()
	p.press("h")
	checkOpensOnTheData(t, p)
	checkStar(t, p, "order 9 of 9", "/hips/Norder9/")
	p.checkSelfContained()
}

func TestViewShowsAHiPSByItself(t *testing.T) {
	for _, format := range []string{"png", "fits"} {
		p := openPage(t, filepath.Join(publishedSky(t, "--pyramid", "hips", "--tiles", format), "my <i>sky", "hips"))
		checkOpensOnTheData(t, p)
		p.checkSelfContained()
	}
}

// aladinPage centres the view 30" west and 20" south of the star.
const aladinPage = `<!doctype html><body style="margin:0"><div id="sky" style="width:100vw;height:100vh"></div><script type="module">
import A from "./aladin.js";
await A.init;
const survey = A.HiPS(new URL(".%ships", location).href, {imgFormat: %q});
window.aladin = A.aladin("#sky", {survey, target: "%.7f +%.7f", fov: %g, projection: "TAN", log: false, showReticle: false});
</script>`

func TestAladinLiteDrawsTheStarInItsPlace(t *testing.T) {
	const east, north, field = 30.0, 20.0, 260.0 // arcseconds
	script, err := exec.Command(filepath.Join(testkit.Root(), "scripts/aladin-lite.sh")).Output()
	if err != nil {
		t.Skipf("Aladin Lite could not be fetched: %v", err)
	}
	mux := http.NewServeMux()
	mux.Handle("/", http.FileServer(http.Dir(publishedSky(t, "--pyramid", "hips", "--tiles", "png,jpeg,fits"))))
	mux.HandleFunc("/aladin.js", func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, strings.TrimSpace(string(script))) })
	mux.HandleFunc("/aladin.html", func(w http.ResponseWriter, r *http.Request) {
		ra, dec := starRA-east/3600/math.Cos(starDec*math.Pi/180), starDec-north/3600
		fmt.Fprintf(w, aladinPage, publishedPath, r.FormValue("format"), ra, dec, field/3600)
	})
	server := httptest.NewServer(mux)
	defer server.Close()

	p := page{browser.Open(t, "about:blank", width, height), t, server.URL}
	for format, extension := range map[string]string{"png": ".png", "jpeg": ".jpg", "fits": ".fits"} {
		p.Run(chromedp.Navigate(server.URL + "/aladin.html?format=" + format))
		// Coarser tiles show until the deepest have faded in, and in those the star is displaced or faint.
		var miss float64
		testkit.Await(t, "the star in the "+format+" tiles", func() bool {
			x, y, count := centroid(p.picture(), 220, func(r, _, _ uint32) bool { return r > 190 })
			miss = math.Hypot(-x*field/width-east, -y*field/width-north)
			deepest := func(url string) bool { return strings.Contains(url, "/Norder9/") && strings.HasSuffix(url, extension) }
			return count > 50 && miss < 0.2 && slices.ContainsFunc(p.Requests(), deepest)
		})
		t.Logf("%s: the star is %.3f\" from its place", format, miss)
	}
}
