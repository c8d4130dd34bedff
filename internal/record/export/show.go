package export

import (
	"os"

	"github.com/terasweep/terasweep/internal/record/status"
)

// A Query says which parts of a run's table of tasks to print or write.
type Query struct {
	Failed            bool
	Task, CSV, SQLite string
}

// Run answers for the run in dir.
func (q Query) Run(dir string) error {
	history, err := status.OpenHistory(dir)
	if err != nil {
		return err
	}
	defer history.Close()
	if q.CSV != "" {
		err = writeCSV(history, q.CSV)
	}
	if err == nil && q.SQLite != "" {
		err = writeSQLite(history, q.SQLite)
	}
	if err == nil && q.Failed {
		err = history.PrintFailures(os.Stdout)
	}
	if err == nil && q.Task != "" {
		err = history.PrintTask(q.Task, os.Stdout, os.Stderr)
	}
	return err
}
