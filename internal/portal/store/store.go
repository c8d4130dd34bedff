// Package store keeps the portal's users, sessions and queue in SQLite.
package store

import (
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"

	_ "modernc.org/sqlite" // the driver
)

// Name is the database's file in the work folder.
const Name = "portal.db"

const version = 1

// Times are Unix milliseconds, and 0 until they have come.
const schema = `
CREATE TABLE users (
	name TEXT PRIMARY KEY,
	token_hash BLOB,
	email TEXT NOT NULL,
	operator INTEGER NOT NULL);
CREATE TABLE sessions (
	hash BLOB PRIMARY KEY,
	token_hash BLOB NOT NULL,
	expires INTEGER NOT NULL);
CREATE TABLE jobs (
	id TEXT PRIMARY KEY,
	user TEXT NOT NULL,
	kind TEXT NOT NULL,
	name TEXT NOT NULL,
	key TEXT NOT NULL,
	quiet INTEGER NOT NULL,
	state TEXT NOT NULL,
	message TEXT NOT NULL DEFAULT '',
	exit_status INTEGER NOT NULL DEFAULT 0,
	bytes INTEGER NOT NULL,
	submitted INTEGER NOT NULL,
	started INTEGER NOT NULL DEFAULT 0,
	ended INTEGER NOT NULL DEFAULT 0,
	mail_due INTEGER NOT NULL DEFAULT 0,
	removed INTEGER NOT NULL DEFAULT 0);
CREATE INDEX jobs_by_state ON jobs (state);
CREATE INDEX jobs_by_user ON jobs (user, started);
CREATE UNIQUE INDEX jobs_by_key ON jobs (user, key) WHERE key != '' AND NOT removed;
PRAGMA user_version = 1;`

// ErrNotFound says that there is no such user or job.
var ErrNotFound = errors.New("not found")

// A Store is safe for concurrent use, by several processes too.
type Store struct{ db *sql.DB }

// Open opens or makes the database in the folder work, which is absolute.
func Open(work string) (*Store, error) {
	path := filepath.Join(work, Name)
	address := url.URL{Scheme: "file", Path: path, RawQuery: "_txlock=immediate&_pragma=busy_timeout(30000)&_pragma=journal_mode(wal)&_pragma=synchronous(full)"}
	db, err := sql.Open("sqlite", address.String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	if err := prepare(db); err != nil {
		db.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return &Store{db}, nil
}

func prepare(db *sql.DB) error {
	transaction, err := db.Begin()
	if err != nil {
		return err
	}
	defer transaction.Rollback() //nolint:errcheck // it has been committed if all went well
	var stored int
	if err := transaction.QueryRow("PRAGMA user_version").Scan(&stored); err != nil {
		return err
	}
	if stored > version {
		return fmt.Errorf("it is of version %d, and this terasweep reads up to %d; use a newer release", stored, version)
	}
	if stored == 0 {
		if _, err := transaction.Exec(schema); err != nil {
			return err
		}
	}
	return transaction.Commit()
}

// Close closes the database.
func (s *Store) Close() error { return s.db.Close() }

// change runs a statement that must affect a row.
func (s *Store) change(statement string, args ...any) error {
	result, err := s.db.Exec(statement, args...)
	if err != nil {
		return err
	}
	if rows, _ := result.RowsAffected(); rows == 0 { // SQLite always knows
		return ErrNotFound
	}
	return nil
}

// selectAll scans each row of a query into the fields of a new T.
func selectAll[T any](s *Store, fields func(*T) []any, query string, args ...any) (all []T, err error) {
	rows, err := s.db.Query(query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var row T
		if err := rows.Scan(fields(&row)...); err != nil {
			return nil, err
		}
		all = append(all, row)
	}
	return all, rows.Err()
}

func first[T any](all []T, err error) (one T, _ error) {
	if err != nil {
		return one, err
	}
	if len(all) == 0 {
		return one, ErrNotFound
	}
	return all[0], nil
}
