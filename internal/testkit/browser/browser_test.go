package browser

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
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
