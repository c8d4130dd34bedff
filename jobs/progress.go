package jobs

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/terasweep/terasweep/internal/record/status"
	"github.com/terasweep/terasweep/internal/user/say"
)

// progress redraws a bar on a terminal. In a log it prints lines, at intervals that grow so that a
// day's run takes a few screens.
type progress struct {
	out io.Writer

	mu       sync.Mutex
	drawn    bool
	lastLine time.Time
}

func newProgress(out io.Writer) *progress { return &progress{out: out} }

// columns is 0 unless a person is watching. mpirun gives its ranks a terminal without a size.
func (p *progress) columns() int {
	file, ok := p.out.(*os.File)
	if !ok || os.Getenv("TERM") == "dumb" {
		return 0
	}
	size, err := unix.IoctlGetWinsize(int(file.Fd()), unix.TIOCGWINSZ)
	if err != nil {
		return 0
	}
	return int(size.Col)
}

// show reports the last phase of s. For a step, share is how much of it is done.
func (p *progress) show(s status.Snapshot, share float64) {
	phase := s.Phases[len(s.Phases)-1]
	text := say.Seconds(phase.Wall)
	if phase.Total > 0 {
		share = float64(phase.Done+phase.Failed) / float64(phase.Total)
		text = fmt.Sprintf("%s of %s tasks%s, %s", say.Count(phase.Done), say.Count(phase.Total), troubles(phase), text)
	} else {
		text += " so far"
	}
	if s.Remaining > 0 {
		text += ", " + s.Estimate()
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if columns := p.columns(); columns > 0 {
		const width = 20
		filled := int(min(1, share) * width)
		line := []rune(fmt.Sprintf("%s [%s%s] %s", phase.Name, strings.Repeat("#", filled), strings.Repeat(".", width-filled), text))
		fmt.Fprintf(p.out, "\r%s\x1b[K", string(line[:min(len(line), columns-1)]))
		p.drawn = true
		return
	}
	const shortest, longest = 3 * time.Second, 15 * time.Minute
	elapsed := time.Duration(phase.Wall * float64(time.Second))
	if elapsed >= shortest && time.Since(p.lastLine) >= min(max(elapsed/3, shortest), longest) {
		fmt.Fprintf(p.out, "%s: %s\n", phase.Name, text)
		p.lastLine = time.Now()
	}
}

func troubles(phase status.Phase) (text string) {
	if phase.Failed > 0 {
		text += fmt.Sprintf(", %s failed", say.Count(phase.Failed))
	}
	if phase.Retries > 0 {
		text += fmt.Sprintf(", %s", say.Plural(phase.Retries, "retry", "retries"))
	}
	return text
}

func (p *progress) summarise(phase status.Phase, complete bool) {
	text := say.Seconds(phase.Wall)
	switch {
	case phase.Skipped:
		text = "already done"
	case phase.Total == 0 && !phase.Lockstep:
		p.clear()
		return
	case !phase.Lockstep:
		tasks := say.Plural(phase.Total, "task", "tasks")
		if !complete || phase.Failed > 0 {
			tasks = say.Count(phase.Done) + " of " + tasks
		}
		if text = tasks + " in " + text + troubles(phase); phase.Reused > 0 {
			text += fmt.Sprintf(" (%s already done)", say.Count(phase.Reused))
		}
	}
	p.println(p.out, phase.Name+": "+text)
}

func (p *progress) println(out io.Writer, line string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.erase()
	fmt.Fprintln(out, line)
}

func (p *progress) clear() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.erase()
}

func (p *progress) erase() {
	if p.drawn {
		fmt.Fprint(p.out, "\r\x1b[K")
		p.drawn = false
	}
}
