package sweep

import (
	"fmt"
	"os"

	"github.com/terasweep/terasweep/internal/user/command"
	"github.com/terasweep/terasweep/internal/user/say"
)

// What the engine needs for each task that has an input and an output, rounded up.
const memoryPerTask, journalPerTask = 1536, 256

// plan prints what the sweep needs, and its first commands.
func (s *sweep) plan() error {
	const shown = 10
	count := s.items.count
	plan := say.Plan{
		Makes: fmt.Sprintf("%s on %s, %d at a time on each", say.Plural(count, "task", "tasks"),
			say.Plural(s.world.Size(), "rank", "ranks"), max(1, s.engine.Threads/s.CoresPerTask)),
		Memory: fmt.Sprintf("about %s on rank 0, besides the commands' own", say.Bytes(48<<20+int64(count)*memoryPerTask)),
		Disk:   fmt.Sprintf("about %s in %s, besides what the commands write, and twice what they print", say.Bytes(64<<10+int64(count)*journalPerTask), s.engine.Dir),
	}
	if s.Stage {
		var bytes int64
		for _, path := range s.engine.Inputs {
			if info, err := os.Stat(path); err == nil {
				bytes += info.Size()
			}
		}
		plan.Scratch = fmt.Sprintf("%s of inputs pass through %s, within --scratch-limit", say.Bytes(bytes), s.engine.Scratch)
	}
	for i := range min(count, shown) {
		name, cells := s.items.at(i)
		values := s.values(i, name, cells)
		if s.Out != "" {
			values[outName] = command.NotAnOption(s.outputOf(values))
		}
		plan.Details += "  " + say.Printable(s.template.Show(values)) + "\n"
	}
	if count > shown {
		plan.Details += "  and " + say.Count(count-shown) + " more\n"
	}
	return plan.Print(s.engine.Plan)
}
