// Package page builds the self-contained HTML pages that every command leaves: one shell, and
// tables, pictures and charts to put in it. Every string argument is text, and is escaped.
package page

import (
	_ "embed"
	"encoding/base64"
	"fmt"
	"html"
	"html/template"
	"net/url"
	"runtime"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/user/say"
)

// HTML is markup that is safe to put in a page.
type HTML = template.HTML

//go:embed style.css
var style string

//go:embed icon.svg
var icon string

// UpdateScript defines update(shown, fresh), with which a live page takes in a newer copy of itself.
//
//go:embed update.js
var UpdateScript string

// A Page is a whole document. It loads nothing from the network.
type Page struct {
	Title, Subtitle string
	Sections        []Section
	Script          string // the program's own JavaScript, never users' text
}

// A Section is a heading and what stands under it. The title may be empty.
type Section struct {
	Title string
	Body  []HTML
}

// Write saves the page.
func (p Page) Write(path string) error { return files.WriteBytes(path, []byte(p.HTML())) }

// HTML returns the document.
func (p Page) HTML() HTML {
	var b builder
	b.printf(`<main><h1>%s</h1><p class="note">%s</p>`, p.Title, p.Subtitle)
	for _, s := range p.Sections {
		b.printf("\n<section>")
		if s.Title != "" {
			b.printf("<h2>%s</h2>", s.Title)
		}
		b.printf("%s</section>", Join(s.Body...))
	}
	b.printf("</main>")
	if p.Script != "" {
		b.printf("<script>%s</script>", HTML(p.Script))
	}
	return Shell(p.Title, style, b.html())
}

// Shell is the document around every page's body. The style sheet is the program's own.
func Shell(title, css string, body HTML) HTML {
	return Markup(`<!doctype html><html lang="en"><head><meta charset="utf-8">`+
		`<meta name="viewport" content="width=device-width,initial-scale=1"><link rel="icon" href="data:image/svg+xml,%s">`+
		"<title>%s</title><style>%s</style></head><body>%s</body></html>\n", url.PathEscape(icon), title, HTML(css), body)
}

// builder writes markup, and escapes each argument that is a plain string.
type builder struct{ text strings.Builder }

func (b *builder) printf(format string, args ...any) {
	safe := make([]any, len(args))
	for i, arg := range args {
		safe[i] = arg
		if text, ok := arg.(string); ok {
			safe[i] = html.EscapeString(strings.ToValidUTF8(text, "\uFFFD"))
		}
	}
	fmt.Fprintf(&b.text, format, safe...)
}

func (b *builder) html() HTML { return HTML(b.text.String()) }

// Markup fills in a constant format. Arguments of type string are escaped; those of type HTML are not.
func Markup(format string, args ...any) HTML {
	var b builder
	b.printf(format, args...)
	return b.html()
}

// Join puts parts one after another.
func Join(parts ...HTML) HTML {
	var b builder
	for _, part := range parts {
		b.text.WriteString(string(part))
	}
	return b.html()
}

// Text is a paragraph.
func Text(text string) HTML { return Markup("<p>%s</p>", text) }

// Warning is a paragraph that stands out.
func Warning(text string) HTML { return Markup(`<p class="warning">%s</p>`, text) }

// Pre is text whose lines and spaces matter, such as a command or its output. A terminal's colour codes are dropped.
func Pre(text string) HTML { return Markup("<pre tabindex=\"0\">\n%s</pre>", say.Uncoloured(text)) }

// Details is a body that is folded under its summary.
func Details(summary string, body ...HTML) HTML {
	return Markup("<details><summary>%s</summary>%s</details>", summary, Join(body...))
}

// Scroll keeps a long list within the height of a table.
func Scroll(parts ...HTML) HTML { return Markup(`<div class="scroll">%s</div>`, Join(parts...)) }

// Switch shows one body or the other, by a check box.
func Switch(label string, unchecked, checked HTML) HTML {
	return Markup(`<div class="switch"><div>%s</div><div>%s</div><label><input type="checkbox"> %s</label></div>`, unchecked, checked, label)
}

// Link points to a file, by its path from the page's folder.
func Link(text, path string) HTML { return Markup(`<a href="%s">%s</a>`, relative(path), text) }

func relative(path string) string { return (&url.URL{Path: path}).String() }

// Grid sets charts or pictures side by side, as far as they fit.
func Grid(parts ...HTML) HTML { return Markup(`<div class="grid">%s</div>`, Join(parts...)) }

// DrawAll draws the given number of charts on all cores.
func DrawAll(count int, draw func(i int) HTML) []HTML {
	charts := make([]HTML, count)
	var workers errgroup.Group
	workers.SetLimit(runtime.GOMAXPROCS(0))
	for i := range charts {
		workers.Go(func() error {
			charts[i] = draw(i)
			return nil
		})
	}
	_ = workers.Wait() // none fails
	return charts
}

// Image shows a PNG that is stored in the page.
func Image(caption string, png []byte) HTML { return picture(caption, DataURL("image/png", png)) }

// DataURL is an address that holds a file.
func DataURL(mediaType string, content []byte) string {
	return "data:" + mediaType + ";base64," + base64.StdEncoding.EncodeToString(content)
}

// ImageFile shows a picture, by its path from the page's folder.
func ImageFile(caption, path string) HTML { return picture(caption, relative(path)) }

func picture(caption, source string) HTML {
	return Markup(`<figure><figcaption>%s</figcaption><img alt="%[1]s" src="%s"></figure>`, caption, source)
}

// A Fact is one headline figure.
type Fact struct{ Label, Value string }

// Facts is a row of headline figures.
func Facts(facts ...Fact) HTML {
	var b builder
	for _, f := range facts {
		b.printf("<div><dt>%s</dt><dd>%s</dd></div>", f.Label, f.Value)
	}
	return Markup(`<dl class="facts">%s</dl>`, b.html())
}

// Progress is a bar for done of total.
func Progress(done, total int) HTML {
	return Markup(`<progress value="%d" max="%d"></progress>`, done, max(total, 1))
}
