package mosaic

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/ranks"
	"github.com/terasweep/terasweep/internal/record/status"
	"github.com/terasweep/terasweep/internal/sky/coadd"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/jobs"
)

// draftFolder is beside the output. It holds the unfinished file, named for its key and then at random,
// so that no record of a block outlives the file that it was written to.
func (m *Mosaic) draftFolder() string {
	return filepath.Join(filepath.Dir(m.Output.Path), "."+filepath.Base(m.Output.Path)+".partial")
}

func (m *Mosaic) drafts() (paths []string) {
	entries, _ := os.ReadDir(m.draftFolder()) // there may be none
	for _, entry := range entries {
		paths = append(paths, filepath.Join(m.draftFolder(), entry.Name()))
	}
	return paths
}

// draftBytes is the disk that a stopped run has taken already.
func (m *Mosaic) draftBytes() (bytes int64) {
	for _, path := range m.drafts() {
		var stat syscall.Stat_t
		if syscall.Stat(path, &stat) == nil {
			bytes += 512 * stat.Blocks
		}
	}
	return bytes
}

// openDraft finds the draft of a stopped run, or starts one. It is collective.
func (m *Mosaic) openDraft(run *jobs.Run, key string) (string, error) {
	path, err := ranks.Once(run.World(), func() (string, error) {
		for _, path := range m.drafts() {
			if strings.HasPrefix(filepath.Base(path), key) {
				return path, nil
			}
		}
		if err := os.RemoveAll(m.draftFolder()); err != nil {
			return "", err
		}
		path := filepath.Join(m.draftFolder(), fmt.Sprintf("%s-%016x", key, rand.Uint64()))
		return path, m.cannotWrite(cmp.Or(files.Write(path, m.writeHeaders), files.Sync(path)))
	})
	if err == nil && !files.Exists(path) {
		err = exit.BadInputf("%s: its folder is not shared by all nodes, and every rank writes its blocks there; choose one on a shared filesystem", m.Output.Path)
	}
	return path, ranks.Agree(run.World(), err)
}

func (m *Mosaic) writeHeaders(file *os.File) error {
	values, weights := m.layout()
	_, err := file.WriteAt(coadd.Table(m.Stack.Rows(m.factor)), weights.End())
	return cmp.Or(err, values.In(file).WriteHeader(), weights.In(file).WriteHeader())
}

func (m *Mosaic) cannotWrite(err error) error { return files.CannotWrite(m.Output.Path, err) }

// publish makes the draft the output, unless it is empty, and leaves its summary in the run's folder.
func (m *Mosaic) publish(dir string, found summary) error {
	if found.covered() == 0 {
		return cmp.Or(os.RemoveAll(m.draftFolder()), m.Untouched())
	}
	if err := m.Output.Adopt(found.draft); err != nil {
		return err
	}
	found.Stamp = stampOf(m.Output.Path)
	return cmp.Or(files.WriteBytes(summaryPath(dir), ranks.Encode(found)), os.RemoveAll(m.draftFolder()))
}

// summaryPath ends with its format's version.
func summaryPath(dir string) string { return filepath.Join(dir, status.StateDir, "mosaic-1") }

// loadSummary is empty if there is none, or it is damaged. The file is then drawn again.
func loadSummary(dir string) summary {
	content, _ := os.ReadFile(summaryPath(dir))
	found, err := ranks.Decode[summary](content)
	if err != nil {
		return summary{}
	}
	return found
}

// A stamp tells whether a file has changed. It is zero if there is none.
type stamp struct{ Size, Time int64 }

func stampOf(path string) stamp {
	info, err := os.Stat(path)
	if err != nil {
		return stamp{}
	}
	return stamp{info.Size(), info.ModTime().UnixNano()}
}
