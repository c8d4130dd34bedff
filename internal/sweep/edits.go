package sweep

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/record/status"
	"github.com/terasweep/terasweep/internal/user/command"
)

// hashedBytes is the size up to which a file is known by its content, and not by its size and time.
const hashedBytes = 16 << 20

// An editLog is what a run folder remembers of the files that its command names.
type editLog struct {
	Version int               `json:"version"`
	Edits   int               `json:"edits"` // how often one has changed; it enters the tasks' key
	Files   map[string]string `json:"files"`
}

func editLogPath(dir string) string { return filepath.Join(dir, status.StateDir, "programs.json") }

// findEdits compares the files with those of the folder's earlier runs.
func findEdits(dir string, files []command.File) editLog {
	var before editLog
	if content, err := os.ReadFile(editLogPath(dir)); err == nil && json.Unmarshal(content, &before) != nil {
		before.Edits = int(time.Now().UnixNano()) // nothing is known, so nothing is reused
	}
	now := editLog{Version: 1, Edits: before.Edits, Files: map[string]string{}}
	runs := status.TimesOf(dir)
	for _, file := range files {
		info, err := os.Stat(file.Path)
		if err != nil {
			continue
		}
		name := nameFrom(dir, file.Path)
		now.Files[name] = fingerprint(file.Path, info)
		earlier, known := before.Files[name]
		changed := known && earlier != now.Files[name] || !known && !runs.First.IsZero() && info.ModTime().After(runs.First)
		// A file that changed while tasks ran is their log or database.
		if changed && (file.IsCode || !runs.InLast(info.ModTime())) {
			now.Edits = before.Edits + 1
		}
	}
	return now
}

// nameFrom counts from the run folder, so that a project can be moved.
func nameFrom(dir, path string) string {
	dir, _ = filepath.Abs(dir) // jobs.Open reports a lost working folder
	path, _ = filepath.Abs(path)
	name, _ := filepath.Rel(dir, path)
	return name
}

func fingerprint(path string, info fs.FileInfo) string {
	if info.Size() <= hashedBytes {
		if content, err := os.ReadFile(path); err == nil {
			return fmt.Sprintf("%x", sha256.Sum256(content))
		}
	}
	return fmt.Sprint(info.Size(), info.ModTime().UnixNano())
}

func (e editLog) save(dir string) error {
	if len(e.Files) == 0 && e.Edits == 0 {
		return nil
	}
	content, err := json.Marshal(e)
	if err == nil {
		err = files.WriteBytes(editLogPath(dir), content)
	}
	if err != nil {
		return err
	}
	return files.Sync(editLogPath(dir))
}
