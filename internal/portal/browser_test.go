package portal_test

import (
	"fmt"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"

	"github.com/terasweep/terasweep/internal/sky/viewer"
	"github.com/terasweep/terasweep/internal/testkit"
	"github.com/terasweep/terasweep/internal/testkit/browser"
)

type visitor struct {
	user
	*browser.Page
}

func (u user) signIn() visitor {
	v := visitor{u, browser.Open(u, u.address, 1200, 1000)}
	v.enter()
	return v
}

func (v visitor) enter() {
	v.see("Sign in")
	v.picture("signin")
	v.fill("[name=name]", v.name)
	v.fill("[name=token]", v.token)
	v.press("Sign in")
	v.see("New job")
}

func (v visitor) see(text string) {
	v.WaitFor(fmt.Sprintf("document.readyState == 'complete' && document.body.innerText.includes(%q)", text))
}

func (v visitor) fill(selector, text string) {
	v.Eval(fmt.Sprintf("{const e = document.querySelector(%q); e.value = %q; e.dispatchEvent(new Event('input'))}", selector, text), nil)
}

func (v visitor) press(text string) {
	find := fmt.Sprintf("[...document.querySelectorAll('a, button')].find(e => e.textContent.startsWith(%q))", text)
	v.WaitFor("document.readyState == 'complete' && " + find)
	v.Eval(find+".click()", nil)
}

func (v visitor) visit(route string) { v.Run(chromedp.Navigate(v.address + route)) }

// submitted presses the button, and returns the job's id.
func (v visitor) submitted() string {
	v.press("Submit")
	v.WaitFor("location.pathname.startsWith('/jobs/') || !document.getElementById('problem').hidden")
	var route, problem string
	v.Eval("location.pathname", &route)
	v.Eval("document.getElementById('problem')?.textContent ?? ''", &problem)
	if problem != "" {
		v.Fatal(problem)
	}
	return path.Base(route)
}

// picture saves a screenshot in $TERASWEEP_SCREENSHOTS, if that is set.
func (v visitor) picture(name string) {
	if dir := os.Getenv("TERASWEEP_SCREENSHOTS"); dir != "" {
		if err := os.WriteFile(filepath.Join(dir, name+".png"), v.Screenshot(), 0o644); err != nil {
			v.Fatal(err)
		}
	}
}

func TestANewUserInABrowser(t *testing.T) {
	t.Parallel()
	mail := newMailbox(t)
	s := newSite(t, "--smtp", mail.address).seed().start()
	s.frames()
	s.sh("terasweep synth earth --days 1 --tiles 1 --size 60 -o data/modis")
	v := s.user("ana", "--email", "ana@example.org").signIn()

	earth := v.runEarth()
	if letter := mail.about(t, earth)[0]; !strings.Contains(letter, "RCPT TO:<ana@example.org>") || !strings.Contains(letter, "is done") {
		t.Error(letter)
	}
	v.runSky()
	v.cancelByKeyboard()
	if problems := v.Problems(); problems != nil {
		t.Error(problems)
	}
	v.openOwnPage()

	v.visit("/")
	v.picture("home")
	v.press("Data")
	v.press("/data")
	v.see("seed.nc")
	v.picture("data")

	v.press("Sign out")
	v.user = s.user("operator")
	v.run("script", "")
	v.enter()
	v.press("Usage")
	v.see("By day")
	v.picture("usage")
	var address string
	v.Eval(`{const a = document.querySelector("a[download$='.svg']"); a.addEventListener("click", e => e.preventDefault()); a.click(); a.href}`, &address)
	if !strings.HasPrefix(address, "data:image/svg+xml") {
		t.Errorf("a chart is saved from %.80s", address)
	}
	v.Run(chromedp.EmulateViewport(390, 844))
	for _, route := range []string{"/usage", "/", "/new/earth"} {
		v.visit(route)
		var width int
		if v.Eval("document.documentElement.scrollWidth", &width); width > 390 {
			t.Errorf("%s is %d pixels wide on a phone", route, width)
		}
	}
}

func (v visitor) runEarth() string {
	v.press("earth")
	v.WaitFor("document.getElementById('map')?.dataset.ready")
	var corners [4]float64
	v.Eval(`[[5, -48], [9, -44]].flatMap(([x, y]) => {
		const p = new DOMPoint(x, y).matrixTransform(map.getScreenCTM()); return [p.x, p.y] })`, &corners)
	v.Run(input.DispatchMouseEvent(input.MousePressed, corners[0], corners[1]).WithButton(input.Left).WithClickCount(1),
		input.DispatchMouseEvent(input.MouseMoved, corners[2], corners[3]).WithButton(input.Left),
		input.DispatchMouseEvent(input.MouseReleased, corners[2], corners[3]).WithButton(input.Left))
	for _, field := range [][2]string{
		{"#first", "2016-07-01"}, {"#last", "2016-07-01"}, {"#size", "60"},
		{"#product", "MOD07_L2"}, {"#source", "/data/modis/archive/MOD07_L2"}, {"#variables", "Dew_Point"},
	} {
		v.fill(field[0], field[1])
	}
	v.Run(chromedp.Focus("#variables", chromedp.ByQuery), input.DispatchKeyEvent(input.KeyDown).WithKey("Enter").WithText("\r"))
	v.Run(chromedp.SetUploadFiles("#derive", []string{v.write("reduce.sh", "echo reducing; echo a warning >&2\n"+gated+"cp $1 $2\n")}, chromedp.ByQuery))
	v.WaitFor("document.querySelector('textarea').value.includes('reduce.sh')")
	v.picture("earth-form")
	id := v.submitted()
	v.WaitFor("[...document.querySelectorAll('.active')].some(e => e.innerText.includes('derive'))")
	v.picture("earth-running")
	v.open()
	v.see("Download all")
	v.picture("earth-done")
	v.press("derive ")
	v.see("reducing")
	v.see("a warning")
	v.picture("task")
	v.press("Back to the job")
	v.press("Open the report")
	v.see("MOD07_L2")
	v.WaitFor("location.pathname.endsWith('report.html') && [...document.images].every(i => i.loading == 'lazy' || i.naturalWidth)")
	v.picture("earth-report")

	v.visit("/jobs/" + id)
	v.press("Run again")
	v.WaitFor("document.getElementById('first')?.value == '2016-07-01'")
	v.fill("#size", "30")
	v.finish(v.submitted(), "done", "")
	return id
}

func (v visitor) runSky() {
	v.visit("/new/sky")
	v.fill("textarea", "/data/frames\n--levle 11")
	v.press("Check only") // which, unlike Submit, waits for a busy machine
	v.see("sky.txt:2")
	v.picture("sky-mistake")
	v.fill("textarea", "/data/frames\n--level 11")
	v.submitted()
	v.see("Download all")
	v.picture("sky-done")
	if viewer.EmbeddedEngine() == "" {
		return
	}
	v.press("Open the sky")
	testkit.Await(v, "the viewer asks for deep tiles", func() bool {
		return v.Problems() != nil || slices.ContainsFunc(v.Requests(), func(address string) bool { return strings.Contains(address, "/pyramid/7/") })
	})
	v.picture("sky")
	if logged := slices.DeleteFunc(v.Logged(), func(line string) bool { return !strings.Contains(line, "/pyramid/") }); len(logged) > 0 {
		v.Error(logged)
	}
}

// cancelByKeyboard loads a script that was saved as UTF-16, and keeps the focus on a button while the page changes.
func (v visitor) cancelByKeyboard() {
	v.sh(`echo 'echo été; sleep 1000' | iconv -f UTF-8 -t UTF-16 > slow.sh`)
	v.visit("/new/script")
	v.Run(chromedp.SetUploadFiles("#load", []string{v.top + "/slow.sh"}, chromedp.ByQuery))
	v.WaitFor("document.querySelector('textarea').value")
	id := v.submitted()
	v.awaitOutput(id, "été")
	v.Run(chromedp.Focus("[data-cancel]", chromedp.ByQuery))
	v.Eval("window.earlier = document.body.innerText", nil)
	v.WaitFor("document.body.innerText != earlier")
	v.Run(chromedp.KeyEvent("\r"))
	v.finish(id, "cancelled", "")
	v.see("Remove")
}

// openOwnPage opens a page among the results that tries to use the portal's API.
func (v visitor) openOwnPage() {
	id := v.run("script", "cp in.html page.html", "@in.html", `<body><script type="module">
		const body = new FormData(); body.set("kind", "script"); body.set("job", "true");
		await fetch("/api/jobs", {method: "POST", body, credentials: "include", mode: "no-cors"}).catch(() => {});
		document.body.innerText = await fetch("/api/jobs", {credentials: "include"}).then(() => "tried: read", () => "tried: refused")</script>`)
	before := v.get("/api/jobs").expect(http.StatusOK).body
	v.visit("/jobs/" + id + "/open/page.html")
	v.see("tried:")
	var text string
	v.Eval("document.body.innerText", &text)
	if text != "tried: refused" || v.get("/api/jobs").body != before {
		v.Errorf("a result's page acted as the portal: %s", text)
	}
}
