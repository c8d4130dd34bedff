package status

import (
	"errors"
	"os"
	"time"
)

// Times says when a folder's runs took place. They are zero if it has had none.
type Times struct {
	First              time.Time // the start of the first
	LastStart, LastEnd time.Time // by the disk's clock
}

// InLast reports whether a file's time lies within the last run.
func (t Times) InLast(modified time.Time) bool {
	return !modified.Before(t.LastStart) && !modified.After(t.LastEnd)
}

// TimesOf reads the times of the run folder dir.
func TimesOf(dir string) (t Times) {
	history, err := OpenHistory(dir)
	if err != nil {
		return t
	}
	defer history.Close()
	found := errors.New("found")
	_ = history.Scan(func(_ int64, record []byte) error {
		if session, ok := Decode(record).(*Session); ok {
			t.First = session.Started
			return found
		}
		return nil
	})
	recipe, recipeErr := os.Stat(RecipePath(dir))
	snapshot, snapshotErr := os.Stat(snapshotPath(dir))
	if recipeErr != nil || snapshotErr != nil {
		return t
	}
	t.LastStart, t.LastEnd = recipe.ModTime(), snapshot.ModTime()
	if last, err := readSnapshot(dir); err != nil || last.State == Running {
		t.LastEnd = t.LastEnd.Add(Heartbeat)
	}
	return t
}
