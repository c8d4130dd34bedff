package job

import (
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
)

// What terasweep script adds to a script's stderr: a note after each command that fails, and its progress.
var (
	failureNote  = regexp.MustCompile(`(?m)^terasweep: (.*:\d+: )exit status \d+ from: (.*(?:\n  (?:its message is in |.* exists, and nobody ).*)*)`)
	progressLine = regexp.MustCompile(`(?m)script: (?:.* already done\)|resuming the run .*)$`)
)

// cause says why a job failed. In a script that is the first failure, from which the later ones often follow.
func (f Folder) cause(kind Kind) string {
	tail := f.Tail(Stderr, 8<<10)
	if kind != Script {
		return lastMessage(tail)
	}
	tail = progressLine.ReplaceAllString(tail, "")
	first := firstFailure(progressLine.ReplaceAllString(f.start(Stderr), ""))
	if first == "" {
		return lastMessage(tail)
	}
	if at := strings.LastIndex(tail, "\nterasweep: "); at >= 0 && !failureNote.MatchString(tail[at:]) {
		first += "\nThen: " + lastMessage(tail) // terasweep itself stopped the script
	}
	return first
}

// start is the beginning of Stdout or Stderr.
func (f Folder) start(stream string) string {
	file, err := os.Open(f.Path(stream))
	if err != nil {
		return ""
	}
	defer file.Close()
	text, _ := io.ReadAll(io.LimitReader(file, 4<<20)) // it is only for show
	return string(text)
}

// firstFailure names the first command that failed, with the lines printed just before it ended.
func firstFailure(stderr string) string {
	const mostLines = 6
	at := failureNote.FindStringSubmatchIndex(stderr)
	if at == nil {
		return ""
	}
	place, command := stderr[at[2]:at[3]], stderr[at[4]:at[5]]
	lines := slices.DeleteFunc(strings.Split(stderr[:at[0]], "\n"), func(line string) bool { return strings.TrimSpace(line) == "" })
	printed := strings.Join(lines[max(0, len(lines)-mostLines):], "\n")
	return forUser(strings.TrimSpace(fmt.Sprintf("%sthe first command to fail was %.500s\n%s", place, command, printed)))
}

// lastMessage is terasweep's last error in what a command printed, or else the last line.
func lastMessage(stderr string) string {
	text := "\n" + strings.TrimSpace(stderr)
	if at := strings.LastIndex(text, "\nterasweep: "); at >= 0 {
		return forUser(text[at+len("\nterasweep: "):])
	}
	return forUser(text[strings.LastIndexByte(text, '\n')+1:])
}

// forUser shortens a message, and names the job's files as they were sent.
func forUser(text string) string {
	text = strings.NewReplacer("../script/", "", insideWork+"/", "").Replace(strings.TrimPrefix(text, "./"))
	return strings.ToValidUTF8(fmt.Sprintf("%.2000s", text), "?")
}
