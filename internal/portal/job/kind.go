package job

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/terasweep/terasweep/internal/user/exit"
)

// A Kind is the terasweep command that a job runs.
type Kind string

// The kinds.
const (
	Script Kind = "script"
	Earth  Kind = "earth"
	Sky    Kind = "sky"
	Mosaic Kind = "mosaic"
	Events Kind = "events"
)

// Kinds lists them.
var Kinds = []Kind{Script, Earth, Sky, Mosaic, Events}

// DefaultName is for a job that came as text.
func (k Kind) DefaultName() string {
	return map[Kind]string{Script: "script.sh", Earth: "job.toml", Sky: "sky.txt", Mosaic: "mosaic.txt", Events: "analysis.events"}[k]
}

// RunFolder is where the kind keeps its journal and report, among its results.
func (k Kind) RunFolder() string {
	if k == Mosaic {
		return "mosaic.report"
	}
	return "."
}

// A word is one argument, and the place where the user wrote it.
type word struct{ text, place string }

var (
	wordPattern  = regexp.MustCompile(`^(?:'[^']*'|"[^"]*"|[^\s'"])+`)
	quotePattern = regexp.MustCompile(`'([^']*)'|"([^"]*)"`)
)

// split reads words as a shell does, with quotes and comments, but expands nothing.
func split(name, text string) (words []word, err error) {
	for i, line := range strings.Split(text, "\n") {
		place := fmt.Sprintf("%s:%d", name, i+1)
		line = strings.TrimSuffix(strings.TrimSpace(line), `\`) // as in a command that was pasted
		for line != "" && line[0] != '#' {
			quoted := wordPattern.FindString(line)
			if quoted == "" {
				return nil, exit.BadInputf("%s: a quote is not closed", place)
			}
			if strings.ContainsRune(quoted, 0) {
				return nil, exit.BadInputf("%s: this is not text", place)
			}
			words = append(words, word{quotePattern.ReplaceAllString(quoted, "$1$2"), place})
			line = strings.TrimSpace(line[len(quoted):])
		}
	}
	return words, nil
}

// ownOptions are those that the portal sets, or that would keep a job from running.
var ownOptions = strings.Fields("--output --report --threads --scratch --scratch-limit --dry-run --force --stage --help")

// command returns the job's command line. Its inputs are the uploads, unless its words name some.
func (o Order) command(words []word, uploaded []string) ([]string, error) {
	if o.Kind == Earth && len(words) > 0 {
		return nil, exit.BadInputf("%s: an earth job takes no arguments; its file says everything", words[0].place)
	}
	var args []string
	named := false
	for _, w := range words {
		option, _, _ := strings.Cut(w.text, "=")
		isShort := len(option) > 1 && option[0] == '-' && strings.ContainsRune("ohq", rune(option[1]))
		if o.Kind != Script && (isShort || slices.Contains(ownOptions, option)) {
			return nil, exit.BadInputf("%s: the portal sets %s itself; leave it out", w.place, option)
		}
		value := strings.TrimPrefix(w.text[len(option):], "=")
		isValue := len(args) > 0 && (args[len(args)-1] == "--like" || args[len(args)-1] == "--mapper" || args[len(args)-1] == "--reducer")
		named = named || !isValue && option != "--like" && (namesInput(w.text, uploaded) || namesInput(value, uploaded))
		args = append(args, w.text)
	}
	if !named && o.Kind != Script && o.Kind != Earth && len(uploaded) > 0 {
		args = append([]string{"."}, args...)
	}
	if o.Kind == Events && len(args) == 0 {
		return nil, exit.BadInputf("the job has no ROOT files; name served ones among its arguments, or upload your own")
	}
	switch o.Kind {
	case Script:
		return append([]string{"script", "--", "../script/" + o.Name}, args...), nil
	case Sky:
		return append([]string{"sky", "-o", insideOut}, args...), nil
	case Mosaic:
		return append([]string{"mosaic", "-o", insideOut + "/mosaic.fits"}, args...), nil
	}
	return append([]string{string(o.Kind), "-o", insideOut, "./" + o.Name}, args...), nil
}

// namesInput reports whether a word is a path in the served data, a pattern, a list, or an upload or its folder.
func namesInput(text string, uploaded []string) bool {
	name, _, _ := strings.Cut(text, "[")
	if name == "" {
		return false
	}
	name = path.Clean(name)
	return name == "." || strings.ContainsAny(name[:1], "/@") || strings.ContainsAny(name, "*?") ||
		slices.ContainsFunc(uploaded, func(file string) bool { return strings.HasPrefix(file+"/", name+"/") })
}

// withPlace puts before a message the line of the longest word that it quotes.
func withPlace(message string, words []word) string {
	var found word
	for _, w := range words {
		text, _, _ := strings.Cut(w.text, "=")
		if len(text) > max(2, len(found.text)) && strings.Contains(message, text) {
			found = word{text, w.place}
		}
	}
	if found.place == "" {
		return message
	}
	return found.place + ": " + message
}
