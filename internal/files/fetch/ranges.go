package fetch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
)

// A Version identifies the content of a file on a server.
type Version struct {
	Size int64
	Tag  string // a time stamp or an entity tag
}

// ReadAt fills into from an HTTP server's file. It asks for one range only, since object stores answer a
// request for several with the whole file.
func (c *Client) ReadAt(ctx context.Context, address string, into []byte, offset int64) (version Version, err error) {
	header := http.Header{"Range": {fmt.Sprintf("bytes=%d-%d", offset, offset+int64(len(into))-1)}}
	err = c.persist(ctx, address, func(u *url.URL) error {
		resp, err := c.request(ctx, u, header)
		if err != nil {
			return err
		}
		defer resp.Body.Close()
		if resp.StatusCode == http.StatusOK {
			return errors.New("the server does not serve byte ranges; download the file first")
		}
		version.Tag = cmp.Or(resp.Header.Get("Last-Modified"), resp.Header.Get("ETag"))
		var first, last int64
		sent := resp.Header.Get("Content-Range")
		if _, err := fmt.Sscanf(sent, "bytes %d-%d/%d", &first, &last, &version.Size); err != nil || first != offset {
			return fmt.Errorf("the server sent the range %q when asked for byte %d onwards", sent, offset)
		}
		if _, err := io.ReadFull(resp.Body, into); err != nil {
			return transient{error: fmt.Errorf("reading at byte %d: %w", offset, err)}
		}
		return nil
	})
	return version, err
}
