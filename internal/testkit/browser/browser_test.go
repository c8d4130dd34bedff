package browser

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
)

// Other tests rely on an empty list of problems, so the list must be able to fill.
func TestPageRecordsRequestsAndProblems(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `<!doctype html><img src="/picture"><script>alert("hello"); missing()</script>`)
	}))
	t.Cleanup(server.Close)
	p := Open(t, server.URL, 200, 200)
	p.WaitFor("document.images[0].complete")
	if !slices.Contains(p.Requests(), server.URL+"/picture") || len(p.Problems()) != 2 {
		t.Errorf("requests %q, problems %q", p.Requests(), p.Problems())
	}
}

func TestFlawsAreFound(t *testing.T) {
	const flawed = `<!doctype html><meta name="viewport" content="width=device-width"><div style="width:500px">wide</div>
		<svg viewBox="0 0 1000 100" width="300"><text y="50" font-size="20">shrunk</text></svg>
		<a href="#" tabindex="-1">unreachable</a><img src="%s/picture"><script>console.error("")</script>`
	other := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(other.Close)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintf(w, flawed, other.URL) }))
	t.Cleanup(server.Close)
	flaws := strings.Join(Open(t, server.URL, 390, 200).flaws(), "\n")
	for _, phrase := range []string{"scrolls sideways", "6.0 pixels: shrunk", "keyboard: unreachable", "did not load", "console.error", "asked for " + other.URL} {
		if !strings.Contains(flaws, phrase) {
			t.Errorf("%q is not among the flaws:\n%s", phrase, flaws)
		}
	}
}
