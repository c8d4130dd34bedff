package page

import (
	"context"
	"net/http"
	"strings"
	"testing"

	"github.com/terasweep/terasweep/internal/user/exit"
)

func TestABarePortIsLocalOnly(t *testing.T) {
	server, err := Listen(":0")
	if err != nil {
		t.Fatal(err)
	}
	if !strings.HasPrefix(server.URL(), "http://127.0.0.1:") {
		t.Fatalf("listening at %s", server.URL())
	}
	ctx, stop := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() { ended <- server.Serve(ctx, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})) }()

	for host, want := range map[string]int{"localhost:9": 200, "127.0.0.1": 200, "[::1]:9": 200, "site.example:9": 403} {
		request, _ := http.NewRequest(http.MethodGet, server.URL(), nil)
		request.Host = host
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		response.Body.Close()
		if response.StatusCode != want {
			t.Errorf("Host %s: status %d, want %d", host, response.StatusCode, want)
		}
	}
	if _, err := Listen(server.address.String()); exit.Status(err) != exit.BadInput {
		t.Errorf("a port in use gave %v", err)
	}
	stop()
	if err := <-ended; err != nil {
		t.Error(err)
	}
}
