package job

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/internal/user/inputs"
)

// SourcesCommand is the hidden command that reads an earth job's file, and prints its Needs as JSON.
const SourcesCommand = "portal-sources"

// Needs is what an earth job asks of the world outside its sandbox.
type Needs struct {
	Downloads []Download
	OwnToken  bool // it names a token's variable or hosts
	Notifies  bool
}

// A Download is an address, and the file and line that give it.
type Download struct{ Address, Place string }

// How long a command may take while a request waits for it.
const (
	CheckTime = 8 * time.Second
	AskTime   = time.Minute
)

// Check works out the job's command and tries it with --dry-run. A mistake has the status of bad input. A
// plan that takes longer than patience is given up, and leaves the mistakes to the run; the plan then says so.
func (d *Draft) Check(ctx context.Context, site Site, patience time.Duration) (plan string, err error) {
	if !slices.Contains(Kinds, d.Kind) {
		return "", exit.BadInputf("the kind is %.40q; give script, earth, sky, mosaic or events", d.Kind)
	}
	d.Name = cmp.Or(d.Name, d.Kind.DefaultName())
	if err := d.placeText(); err != nil {
		return "", err
	}
	words, err := d.words()
	if err != nil {
		return "", err
	}
	if d.Command, err = d.command(words, d.uploaded); err != nil {
		return "", err
	}
	if d.Kind == Earth {
		if err := d.checkNeeds(ctx, site); err != nil {
			return "", err
		} else if d.Downloads {
			return "The job file is in order. Its granules are looked for only when it runs.\n", nil
		}
	}
	site.Limits.Time = patience
	box := d.readOnlyBox(site)
	if d.Kind == Script { // its plan writes nothing, but depends on what it could write
		box = d.box(site, true)
	}
	plan, err = ask(ctx, box, withOptions(d.Command, "--dry-run")...)
	switch {
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case err == nil:
		return plan, nil
	case exit.Status(err) != exit.BadInput:
		return plan + "The check did not finish: " + err.Error() + "\n", nil
	case d.Kind == Sky || d.Kind == Mosaic:
		return "", exit.BadInputf("%s", withPlace(err.Error(), words))
	}
	return "", err
}

func (d *Draft) words() ([]word, error) {
	words, err := split("args", d.Args)
	if err != nil || d.Kind != Sky && d.Kind != Mosaic {
		return words, err
	}
	text, err := inputs.ReadText(d.TextPath(d.Name))
	if err != nil {
		return nil, err
	}
	listed, err := split(d.Name, text)
	return append(listed, words...), err
}

// checkNeeds makes sure that the one stage with a network reaches only the operator's sources, and runs no command.
func (d *Draft) checkNeeds(ctx context.Context, site Site) error {
	site.Limits.Time = AskTime
	answer, err := ask(ctx, d.readOnlyBox(site), SourcesCommand, "./"+d.Name)
	if err != nil {
		return err
	}
	var needs Needs
	if err := json.Unmarshal([]byte(answer), &needs); err != nil {
		return err
	}
	switch {
	case needs.Notifies:
		return exit.BadInputf("%s: leave out [notify]; the portal sends its own mail", d.lineWith("notify"))
	case needs.OwnToken:
		return exit.BadInputf("%s: leave out token_variable and token_hosts; the portal uses its own token", d.lineWith("token_"))
	}
	for _, download := range needs.Downloads {
		if !site.allows(download.Address) {
			return exit.BadInputf("%s: this portal does not download from there; its sources are: %s",
				path.Clean(download.Place), cmp.Or(strings.Join(site.Sources, ", "), "none"))
		}
	}
	d.Downloads = len(needs.Downloads) > 0
	return nil
}

// lineWith is the place of the first line that has text outside a comment.
func (d *Draft) lineWith(text string) string {
	for i, line := range strings.Split(string(d.Text), "\n") {
		if code, _, _ := strings.Cut(line, "#"); strings.Contains(strings.ToLower(code), text) {
			return fmt.Sprintf("%s:%d", d.Name, i+1)
		}
	}
	return d.Name
}

// withOptions puts options right after a command line's first word.
func withOptions(command []string, options ...string) []string {
	return slices.Concat(command[:1], options, command[1:])
}
