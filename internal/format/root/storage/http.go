package storage

import (
	"context"
	"errors"
	"os"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/terasweep/terasweep/internal/files/fetch"
	"github.com/terasweep/terasweep/internal/planes/memo"
)

const httpConnections = 8

// clients has one for each host that the user has named, which alone gets the token.
var clients = memo.New(64, func(host string) (*fetch.Client, error) {
	return &fetch.Client{Token: os.Getenv("BEARER_TOKEN"), TokenHosts: []string{host}, Stall: patience}, nil
})

type httpFile struct {
	client *fetch.Client
	url    string
	info   Info
}

func openHTTP(ctx context.Context, address string) (_ File, err error) {
	f := &httpFile{url: address}
	f.client, _ = clients.Get(fetch.Host(address))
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

func (f *httpFile) get(ctx context.Context, r Range) (Info, error) {
	version, err := f.client.ReadAt(ctx, f.url, r.Into, r.Offset)
	if err != nil && ctx.Err() == nil && !errors.Is(err, fetch.ErrUnavailable) {
		err = refusef("%s", strings.TrimPrefix(err.Error(), fetch.Redact(f.url)+": ")) // the caller names the file
	}
	return Info{OnServer: true, Size: version.Size, Version: version.Tag}, err
}
