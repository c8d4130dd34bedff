// Package export writes a run's table of tasks for other programs.
package export

import (
	"cmp"
	"database/sql"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	_ "modernc.org/sqlite" // the driver

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/record/status"
	"github.com/terasweep/terasweep/internal/user/table"
)

// maxStreamBytes is how much of each task's stdout and stderr the database holds.
const maxStreamBytes = 1 << 20

var columns = []struct {
	name, kind string
	value      func(status.Task) any
}{
	{"phase", "TEXT", func(t status.Task) any { return t.Phase }},
	{"name", "TEXT", func(t status.Task) any { return t.Name }},
	{"state", "TEXT", func(t status.Task) any { return t.Ending.String() }},
	{"attempts", "INTEGER", func(t status.Task) any { return t.Number }},
	{"node", "TEXT", func(t status.Task) any { return t.Node() }},
	{"rank", "INTEGER", func(t status.Task) any { return t.Rank }},
	{"started", "TEXT", func(t status.Task) any {
		return t.Session.Started.Add(t.Start).UTC().Format("2006-01-02T15:04:05.000Z")
	}},
	{"wall_seconds", "REAL", func(t status.Task) any { return seconds(t.Wall) }},
	{"cpu_seconds", "REAL", func(t status.Task) any { return seconds(t.CPU) }},
	{"staging_seconds", "REAL", func(t status.Task) any { return seconds(t.Staging) }},
	{"local_bytes", "INTEGER", func(t status.Task) any { return t.LocalBytes }},
	{"remote_bytes", "INTEGER", func(t status.Task) any { return t.RemoteBytes }},
	{"error", "TEXT", func(t status.Task) any { return t.Error }},
}

func seconds(d time.Duration) string { return strconv.FormatFloat(d.Seconds(), 'f', 6, 64) }

// writeCSV writes the last attempt at each task to path, or to stdout if that is "-".
func writeCSV(history *status.History, path string) error {
	write := func(file *os.File) error {
		cells := make([]string, len(columns))
		for i, column := range columns {
			cells[i] = column.name
		}
		out := table.NewWriter(file, cells...)
		return cmp.Or(history.Tasks(func(t status.Task) error {
			for i, column := range columns {
				cells[i] = fmt.Sprint(column.value(t))
			}
			out.Row(cells...)
			return nil
		}), out.Flush())
	}
	if path == "-" {
		return write(os.Stdout)
	}
	return files.Named{Path: path}.Write(write)
}

// writeSQLite writes a database with the table "tasks": the columns of CSV, and the start of each
// task's stdout and stderr.
func writeSQLite(history *status.History, path string) error {
	return files.Named{Path: path}.Write(func(file *os.File) error {
		absolute, err := filepath.Abs(file.Name())
		if err != nil {
			return err
		}
		// No one else has the file yet, and SQLite's locks fail on some network filesystems.
		address := url.URL{Scheme: "file", Path: absolute, RawQuery: "nolock=1&_pragma=journal_mode(off)&_pragma=synchronous(off)"}
		db, err := sql.Open("sqlite", address.String())
		if err == nil {
			err = cmp.Or(fill(db, history), db.Close())
		}
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		return nil
	})
}

func fill(db *sql.DB, history *status.History) error {
	var definitions string
	for _, column := range columns {
		definitions += column.name + " " + column.kind + ", "
	}
	if _, err := db.Exec("CREATE TABLE tasks (" + definitions + "stdout TEXT, stderr TEXT)"); err != nil {
		return err
	}
	transaction, err := db.Begin()
	if err != nil {
		return err
	}
	insert, err := transaction.Prepare("INSERT INTO tasks VALUES (" + strings.Repeat("?, ", len(columns)) + "?, ?)")
	if err == nil {
		err = history.Tasks(func(t status.Task) error { return insertTask(insert, t) })
	}
	return cmp.Or(err, transaction.Commit())
}

func insertTask(insert *sql.Stmt, t status.Task) error {
	var values []any
	for _, column := range columns {
		values = append(values, column.value(t))
	}
	for _, stream := range []int{status.Stdout, status.Stderr} {
		text, err := io.ReadAll(io.LimitReader(t.Stream(stream), maxStreamBytes))
		if err != nil {
			return err
		}
		values = append(values, string(text))
	}
	_, err := insert.Exec(values...)
	return err
}
