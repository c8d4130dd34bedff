package fetch

import (
	"bytes"
	"context"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"
)

// List returns the addresses of the files in a remote folder, sorted: the names
// that an FTP server gives, or the links of an index page that stay on its host.
func (c *Client) List(ctx context.Context, folder string) (files []string, err error) {
	if strings.HasPrefix(strings.ToLower(folder), "ftp:") {
		err = c.persist(ctx, folder, func(u *url.URL) (err error) {
			files, err = c.listFTP(ctx, u)
			return err
		})
	} else {
		var page Page
		if page, err = c.Get(ctx, folder, nil); err == nil {
			files = links(page)
			err = checkListing(folder, page, files)
		}
	}
	slices.Sort(files)
	return slices.Compact(files), err
}

func (c *Client) listFTP(ctx context.Context, u *url.URL) ([]string, error) {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	server, err := c.login(ctx, u)
	if err != nil {
		return nil, err
	}
	names, err := server.NameList(u.Path)
	for i, name := range names {
		names[i] = u.JoinPath(url.PathEscape(path.Base(name))).String()
	}
	return names, ftpError(err)
}

// checkListing tells a login or error page, sent with status 200, from the index of an empty folder.
func checkListing(folder string, page Page, files []string) error {
	moved := Name(page.URL.String()) != Name(folder)
	inside := strings.TrimSuffix(Redact(page.URL.String()), "/") + "/"
	if slices.ContainsFunc(files, func(file string) bool { return strings.HasPrefix(Redact(file), inside) }) {
		return nil
	}
	asksForLogin, _ := regexp.Match(`(?i)<input[^>]*type\s*=\s*["']?password|<title>[^<]*\b(log|sign)[ -]?(in|on)\b`, page.Body)
	if asksForLogin || moved && !strings.HasPrefix(Name(page.URL.String()), "index.") && !strings.HasSuffix(page.URL.Path, "/") {
		return fmt.Errorf("%s: the answer is not the folder's index but a login or error page, from %s; check the token and its hosts", Redact(folder), Redact(page.URL.String()))
	}
	return nil
}

func links(page Page) (files []string) {
	tokens := html.NewTokenizer(bytes.NewReader(page.Body))
	for tokens.Next() != html.ErrorToken {
		tag := tokens.Token()
		for _, attribute := range tag.Attr {
			if tag.Data != "a" || attribute.Key != "href" {
				continue
			}
			link, err := page.URL.Parse(strings.TrimSpace(attribute.Val))
			if err == nil && link.Host == page.URL.Host && link.Path != page.URL.Path && !strings.HasSuffix(link.Path, "/") {
				link.Fragment = ""
				files = append(files, link.String())
			}
		}
	}
	return files
}

// Name is the last element of an address's path, or "" if that cannot name a file.
func Name(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	if name := path.Base(u.Path); name != "." && name != ".." && name != "/" {
		return name
	}
	return ""
}
