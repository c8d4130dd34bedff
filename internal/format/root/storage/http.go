package storage

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"sync"

	"golang.org/x/sync/errgroup"
)

const httpConnections = 8

var httpClient = sync.OnceValue(func() *http.Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = httpConnections
	return &http.Client{Transport: transport, Timeout: patience, CheckRedirect: checkRedirect}
})

type httpFile struct {
	url  string
	info Info
}

func openHTTP(ctx context.Context, url string) (File, error) {
	f := &httpFile{url: url}
	var err error
	f.info, err = f.get(ctx, Range{Into: make([]byte, 1)})
	return f, err
}

func (f *httpFile) Info() Info   { return f.info }
func (f *httpFile) Close() error { return nil }

func (f *httpFile) Read(ctx context.Context, ranges ...Range) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(httpConnections)
	for _, r := range ranges {
		group.Go(func() error {
			info, err := f.get(ctx, r)
			if err == nil && info.Size != f.info.Size {
				return refusef("it changed on the server while it was being read")
			}
			return err
		})
	}
	return group.Wait()
}

// get asks for one range only, since object stores answer a request for several with the whole file.
func (f *httpFile) get(ctx context.Context, r Range) (Info, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, f.url, nil)
	if err != nil {
		return Info{}, refusef("not a URL; in a password, write characters such as / ? # @ as %%2F %%3F %%23 %%40")
	}
	if err := checkEncrypted(request.URL); err != nil {
		return Info{}, err
	}
	request.Header.Set("Range", fmt.Sprintf("bytes=%d-%d", r.Offset, r.Offset+int64(len(r.Into))-1))
	if token := os.Getenv("BEARER_TOKEN"); token != "" && request.URL.Scheme == "https" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := httpClient().Do(request)
	if err != nil {
		return Info{}, withoutAddress(err)
	}
	defer response.Body.Close()
	switch status := response.StatusCode; {
	case status == http.StatusOK:
		return Info{}, refusef("the server does not serve byte ranges; download the file first")
	case status >= 500 || status == http.StatusTooManyRequests || status == http.StatusRequestTimeout:
		return Info{}, fmt.Errorf("the server answered %s", response.Status)
	case status != http.StatusPartialContent:
		return Info{}, refusef("the server answered %s", response.Status)
	}
	info := Info{Version: cmp.Or(response.Header.Get("Last-Modified"), response.Header.Get("ETag"))}
	var first, last int64
	sent := response.Header.Get("Content-Range")
	if _, err := fmt.Sscanf(sent, "bytes %d-%d/%d", &first, &last, &info.Size); err != nil || first != r.Offset {
		return Info{}, refusef("the server sent the range %q when asked for byte %d onwards", sent, r.Offset)
	}
	if _, err := io.ReadFull(response.Body, r.Into); err != nil {
		return Info{}, fmt.Errorf("reading at byte %d: %w", r.Offset, err)
	}
	return info, nil
}
