package fetch

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func content(seed byte) []byte {
	b := make([]byte, 300_000)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(b)
	return b
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// cutWriter drops the connection after some bytes.
type cutWriter struct {
	http.ResponseWriter
	left int
	sent *atomic.Int64
}

func (w *cutWriter) Write(p []byte) (int, error) {
	n, err := w.ResponseWriter.Write(p[:min(len(p), w.left)])
	w.sent.Add(int64(n))
	if w.left -= n; n < len(p) {
		w.ResponseWriter.(http.Flusher).Flush()
		panic(http.ErrAbortHandler)
	}
	return n, err
}

func expectOnly(t *testing.T, path string, want []byte) {
	t.Helper()
	if got, err := os.ReadFile(path); err != nil || !bytes.Equal(got, want) {
		t.Fatalf("got %d bytes (%v), not the %d served", len(got), err, len(want))
	}
	if entries, _ := os.ReadDir(filepath.Dir(path)); len(entries) != 1 {
		t.Errorf("left behind: %v", entries)
	}
}

func TestEachByteCrossesOnceDespiteDropsAndRivals(t *testing.T) {
	body := content(1)
	var requests, sent atomic.Int64
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch requests.Add(1) % 3 {
		case 1:
			w.WriteHeader(http.StatusServiceUnavailable)
		case 2:
			w.WriteHeader(http.StatusTooManyRequests)
		default:
			http.ServeContent(&cutWriter{w, 20_000, &sent}, r, "", time.Unix(1e9, 0), bytes.NewReader(body))
		}
	})
	path := filepath.Join(t.TempDir(), "a.hdf")
	want := Expect{Size: int64(len(body)), Algorithm: "SHA-256", Checksum: fmt.Sprintf("%X", sha256.Sum256(body))}
	var rivals sync.WaitGroup
	for range 3 {
		rivals.Go(func() {
			if err := (&Client{Pause: time.Millisecond}).Download(t.Context(), address, path, want); err != nil {
				t.Error(err)
			}
		})
	}
	rivals.Wait()
	expectOnly(t, path, body)
	if sent.Load() != int64(len(body)) {
		t.Errorf("the server sent %d bytes of a file of %d", sent.Load(), len(body))
	}
}

func TestAFileThatChangesIsNotSpliced(t *testing.T) {
	var requests, sent atomic.Int64
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1) == 1 {
			http.ServeContent(&cutWriter{w, 50_000, &sent}, r, "", time.Unix(1e9, 0), bytes.NewReader(content(1)))
		}
		http.ServeContent(w, r, "", time.Unix(2e9, 0), bytes.NewReader(content(2)))
	})
	path := filepath.Join(t.TempDir(), "a")
	if err := new(Client).Download(t.Context(), address, path, Expect{}); err != nil {
		t.Fatal(err)
	}
	expectOnly(t, path, content(2))
}

func TestFailuresAreNamedAndLeaveNothing(t *testing.T) {
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/absent":
			http.NotFound(w, r)
		case "/down":
			w.WriteHeader(http.StatusBadGateway)
		case "/silent":
			<-r.Context().Done()
		default:
			fmt.Fprint(w, "wrong")
		}
	})
	for name, phrase := range map[string]string{"absent": "not found", "down": "502 Bad Gateway, after 2 tries", "silent": "timeout", "wrong": "MD5 checksum"} {
		client := &Client{Pause: time.Millisecond, Attempts: 2}
		if name == "silent" {
			client.Stall = 50 * time.Millisecond
		}
		folder := t.TempDir()
		err := client.Download(t.Context(), address+"/"+name+"?key=secret", filepath.Join(folder, name), Expect{Algorithm: "MD5", Checksum: "00"})
		if err == nil || !strings.Contains(err.Error(), phrase) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: %v", name, err)
		}
		if entries, _ := os.ReadDir(folder); len(entries) > 0 {
			t.Errorf("%s left %v", name, entries)
		}
	}
}

func TestRetryAfterIsObeyed(t *testing.T) {
	var requests atomic.Int64
	ctx, cancel := context.WithCancel(t.Context())
	address := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		w.Header().Set("Retry-After", "300")
		w.WriteHeader(http.StatusTooManyRequests)
		time.AfterFunc(100*time.Millisecond, cancel)
	})
	_, err := (&Client{Pause: time.Microsecond}).Get(ctx, address, nil)
	if !errors.Is(err, context.Canceled) || requests.Load() != 1 {
		t.Errorf("%d requests, then %v", requests.Load(), err)
	}
}

func TestTheTokenStaysWithItsHost(t *testing.T) {
	other := serve(t, func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, "got:", r.Header.Get("Authorization")) })
	home := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer secret" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		http.Redirect(w, r, other, http.StatusFound)
	}))
	defer home.Close()
	client := &Client{Token: "secret", TokenHosts: []string{strings.TrimPrefix(home.URL, "https://"), strings.TrimPrefix(other, "http://")}}
	client.httpClient().Transport = authorizer{client, home.Client().Transport}
	if page, err := client.Get(t.Context(), home.URL, nil); err != nil || string(page.Body) != "got:" {
		t.Errorf("after the redirect: %q, %v", page.Body, err)
	}
	client.TokenHosts = []string{"*.data.test", "one.test"}
	for address, want := range map[string]bool{
		"https://a.data.test/x": true, "https://ONE.test:443/": true, "http://one.test/": false,
		"https://baddata.test/": false, "https://one.test:8443/": false, "https://a.one.test/": false,
	} {
		if got := client.trusts(httptest.NewRequest(http.MethodGet, address, nil).URL); got != want {
			t.Errorf("%s: trusted %v", address, got)
		}
	}
}

func TestSecretsInAddressesGoNoFurther(t *testing.T) {
	other := serve(t, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, "got:", r.Header.Get("Authorization"), r.Referer())
	})
	home := serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Location", map[string]string{"/away": other, "/broken": "/%zz?signature=secret"}[r.URL.Path])
		w.WriteHeader(http.StatusFound)
	})
	home = strings.Replace(home, "//", "//ana:secret@", 1)
	client := &Client{Attempts: 1}
	if page, err := client.Get(t.Context(), home+"/away?key=secret", nil); err != nil || string(page.Body) != "got:" {
		t.Errorf("after the redirect: %q, %v", page.Body, err)
	}
	if _, err := client.Get(t.Context(), home+"/broken", nil); err == nil || strings.Contains(err.Error(), "secret") {
		t.Errorf("a broken redirect: %v", err)
	}
	for _, address := range []string{"https://ana:secret#1@a.test/", "https://ana:12/secret@a.test/x", "http://ana:secret@a.test/", "ftp://ana:secret@a.test/"} {
		u, err := parse(address)
		if err == nil {
			err = checkPassword(u)
		}
		if err == nil || strings.Contains(err.Error()+Redact(address), "secret") {
			t.Errorf("%s: %v, %s", address, err, Redact(address))
		}
	}
}

func TestListReadsAnIndexPage(t *testing.T) {
	address := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `<a href="../">up</a><a href="?C=N">sort</a><A HREF='b%20c.hdf'>b</A><a href=/d/a.hdf>a</a><a href="a.hdf">a</a><a href="//elsewhere.test/x.hdf">x</a>`)
	})
	got, err := new(Client).List(t.Context(), address+"/d/")
	if want := []string{address + "/d/a.hdf", address + "/d/b%20c.hdf"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
}

// The server cuts every transfer short, so only restarts can finish the file.
const ftpServer = `
import logging, sys
from pyftpdlib import authorizers, filesystems, handlers, servers
class Short:
    def __init__(self, f): self.f, self.left = f, 70000
    def __getattr__(self, name): return getattr(self.f, name)
    def read(self, n):
        data = self.f.read(min(n, self.left))
        self.left -= len(data)
        return data
class Files(filesystems.AbstractedFS):
    def open(self, name, mode): return Short(open(name, mode))
logging.basicConfig(level=logging.CRITICAL)
h = handlers.FTPHandler
h.authorizer, h.abstracted_fs, h.use_sendfile = authorizers.DummyAuthorizer(), Files, False
h.authorizer.add_anonymous(sys.argv[1])
server = servers.FTPServer(("127.0.0.1", 0), h)
print(server.address[1], flush=True)
server.serve_forever()
`

func TestFTP(t *testing.T) {
	root := t.TempDir()
	if err := os.WriteFile(filepath.Join(root, "a b.hdf"), content(3), 0o666); err != nil {
		t.Fatal(err)
	}
	server := exec.CommandContext(t.Context(), "/usr/bin/python3", "-c", ftpServer, root)
	out, _ := server.StdoutPipe()
	if err := server.Start(); err != nil {
		t.Skip("needs Python:", err)
	}
	t.Cleanup(func() { _ = server.Wait() })
	port, err := bufio.NewReader(out).ReadString('\n')
	if err != nil {
		t.Skip("needs pyftpdlib")
	}
	address := "ftp://127.0.0.1:" + strings.TrimSpace(port) + "/"
	client := &Client{Pause: time.Millisecond}
	files, err := client.List(t.Context(), address)
	if err != nil || len(files) != 1 || Name(files[0]) != "a b.hdf" {
		t.Fatalf("listed %v, %v", files, err)
	}
	path := filepath.Join(t.TempDir(), "a")
	if err := client.Download(t.Context(), files[0], path, Expect{}); err != nil {
		t.Fatal(err)
	}
	expectOnly(t, path, content(3))
	if _, err := client.List(t.Context(), address+"absent/"); !errors.Is(err, ErrNotFound) {
		t.Errorf("an absent folder: %v", err)
	}
}
