package fetch

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
)

// Head reads up to n bytes from the start of a file. It asks by GET, which is all that a signed address allows.
func (c *Client) Head(ctx context.Context, address string, n int64) (head []byte, err error) {
	err = c.persist(ctx, address, func(u *url.URL) error {
		var body io.ReadCloser
		if u.Scheme == "ftp" {
			t, err := c.openFTP(ctx, u, 0, "")
			if err != nil {
				return err
			}
			body = t.body
		} else {
			resp, err := c.request(ctx, u, http.Header{"Range": {fmt.Sprintf("bytes=0-%d", n-1)}})
			if err != nil {
				return err
			}
			if body = resp.Body; resp.StatusCode == http.StatusRequestedRangeNotSatisfiable { // the file is empty
				return body.Close()
			}
		}
		defer body.Close()
		var err error
		if head, err = io.ReadAll(io.LimitReader(body, n)); err != nil {
			return transient{error: err}
		}
		return nil
	})
	return head, err
}
