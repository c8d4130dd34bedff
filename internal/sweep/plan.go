package sweep

import (
	"fmt"
	"io"
	"os"

	"github.com/terasweep/terasweep/internal/user/command"
	"github.com/terasweep/terasweep/internal/user/say"
	"github.com/terasweep/terasweep/internal/user/secret"
)

// What the engine needs for each task that has an input and an output, rounded up.
const memoryPerTask, journalPerTask = 1536, 256

// Plan prints the first commands and what the sweep needs. Only rank 0 prints.
func (s *Sweep) Plan(out io.Writer) {
	const shown = 10
	if s.world.Rank() != 0 {
		return
	}
	count := s.items.count
	fmt.Fprintf(out, "%s on %s, %d at a time on each:\n", say.Plural(count, "task", "tasks"),
		say.Plural(s.world.Size(), "rank", "ranks"), max(1, s.engine.Threads/s.CoresPerTask))
	for i := range min(count, shown) {
		name, cells := s.items.at(i)
		values := s.values(i, name, cells)
		if s.Out != "" {
			values[outName] = command.NotAnOption(s.outputOf(values))
		}
		fmt.Fprintln(out, " ", say.Printable(secret.Hide(s.template.Show(values))))
	}
	if count > shown {
		fmt.Fprintf(out, "  and %s more\n", say.Count(count-shown))
	}
	fmt.Fprintf(out, "Memory: about %s on rank 0, besides the commands' own.\n", say.Bytes(48<<20+int64(count)*memoryPerTask))
	fmt.Fprintf(out, "Disk: about %s in %s, besides what the commands write, and twice what they print.\n",
		say.Bytes(64<<10+int64(count)*journalPerTask), s.engine.Dir)
	if s.Stage {
		var bytes int64
		for _, path := range s.engine.Inputs {
			if info, err := os.Stat(path); err == nil {
				bytes += info.Size()
			}
		}
		fmt.Fprintf(out, "Scratch: %s of inputs pass through %s, within --scratch-limit.\n", say.Bytes(bytes), s.engine.Scratch)
	}
}
