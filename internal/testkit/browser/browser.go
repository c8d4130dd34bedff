// Package browser lets tests drive headless Chromium. It is apart from testkit
// so that other tests do not link the DevTools bindings.
package browser

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
)

// patience is far above any step's time, and only turns a hang into a failure.
const patience = 4 * time.Minute

// A Page is one tab. Its methods fail the test on any error.
type Page struct {
	t   testing.TB
	ctx context.Context

	mu       sync.Mutex
	requests []string
	problems []string
	logged   []string
}

// Open starts Chromium with software WebGL and loads url. It skips the test if
// there is no Chromium on PATH or in $TERASWEEP_CHROMIUM.
func Open(t testing.TB, url string, width, height int) *Page {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(find(t)), chromedp.WSURLReadTimeout(patience),
		chromedp.Flag("use-angle", "swiftshader"), chromedp.Flag("enable-unsafe-swiftshader", true),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true),
		// Only loopback is reachable. Requests for other hosts are still recorded.
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"),
		chromedp.Flag("no-proxy-server", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	allocator, stopBrowser := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), options...)
	t.Cleanup(stopBrowser)
	ctx, closeTab := chromedp.NewContext(allocator, chromedp.WithErrorf(func(string, ...any) {}),
		chromedp.WithBrowserOption(chromedp.WithDialTimeout(patience)))
	t.Cleanup(closeTab)

	p := &Page{t: t, ctx: ctx}
	chromedp.ListenTarget(ctx, p.record)
	// The first Run owns the browser, so it must not have a deadline.
	if err := chromedp.Run(ctx); err != nil {
		t.Fatal(err)
	}
	p.Run(chromedp.EmulateViewport(int64(width), int64(height)), chromedp.Navigate(url))
	return p
}

func find(t testing.TB) string {
	t.Helper()
	for _, name := range []string{os.Getenv("TERASWEEP_CHROMIUM"), "chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	t.Skip("no Chromium on PATH; install it or set TERASWEEP_CHROMIUM")
	return ""
}

func (p *Page) record(event any) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch e := event.(type) {
	case *network.EventRequestWillBeSent:
		p.requests = append(p.requests, e.Request.URL)
	case *runtime.EventExceptionThrown:
		p.problems = append(p.problems, e.ExceptionDetails.Error())
	case *runtime.EventConsoleAPICalled:
		if e.Type == runtime.APITypeError {
			p.logged = append(p.logged, "a call of console.error")
		}
	case *log.EventEntryAdded:
		if e.Entry.Level == log.LevelError {
			p.logged = append(p.logged, e.Entry.Text+" "+e.Entry.URL)
		}
	case *page.EventJavascriptDialogOpening:
		p.problems = append(p.problems, "dialog: "+e.Message)
		go func() { _ = chromedp.Run(p.ctx, page.HandleJavaScriptDialog(true)) }()
	}
}

// Run performs actions such as chromedp.Click.
func (p *Page) Run(actions ...chromedp.Action) {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, patience)
	defer cancel()
	if err := chromedp.Run(ctx, actions...); err != nil {
		p.t.Fatalf("%v; problems on the page: %q", err, p.Problems())
	}
}

// Eval stores the value of a JavaScript expression, or of its promise, in result, which may be nil.
func (p *Page) Eval(expression string, result any) {
	p.t.Helper()
	p.Run(chromedp.Evaluate(expression, result, func(e *runtime.EvaluateParams) *runtime.EvaluateParams {
		return e.WithAwaitPromise(true)
	}))
}

// WaitFor returns once a JavaScript expression is true, even if the page reloads meanwhile.
func (p *Page) WaitFor(condition string) {
	p.t.Helper()
	p.Run(chromedp.ActionFunc(func(ctx context.Context) error {
		for {
			var met bool
			err := chromedp.Evaluate("Boolean("+condition+")", &met).Do(ctx)
			if err == nil && met {
				return nil
			}
			select {
			case <-ctx.Done():
				return fmt.Errorf("waiting for %s: %w", condition, ctx.Err())
			case <-time.After(50 * time.Millisecond):
			}
		}
	}))
}

// Screenshot returns the window's content as a PNG.
func (p *Page) Screenshot() (png []byte) {
	p.t.Helper()
	p.Run(chromedp.CaptureScreenshot(&png))
	return png
}

// Requests returns every URL that the page has asked for.
func (p *Page) Requests() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.requests)
}

// Problems returns the page's uncaught exceptions and dialogs.
func (p *Page) Problems() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.problems)
}

// Logged returns the other errors in the browser's console, such as files that did not load.
func (p *Page) Logged() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.logged)
}
