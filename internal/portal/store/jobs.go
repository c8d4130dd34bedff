package store

import "time"

// A State is how a job stands. It goes from Queued, perhaps through Running, to one of the others.
type State string

// The states.
const (
	Queued    State = "queued"
	Running   State = "running"
	Done      State = "done"
	Failed    State = "failed"
	Cancelled State = "cancelled"
)

// Ended reports whether the state is final.
func (s State) Ended() bool { return s != Queued && s != Running }

// A Time is Unix milliseconds, or 0 if it has not come.
type Time int64

func now() Time { return Time(time.Now().UnixMilli()) }

// UTC returns it as a time.
func (t Time) UTC() time.Time { return time.UnixMilli(int64(t)).UTC() }

// MarshalJSON writes RFC 3339.
func (t Time) MarshalJSON() ([]byte, error) { return t.UTC().MarshalJSON() }

// A Job is a row of the queue, and what the API says of it.
type Job struct {
	ID         string `json:"id"`
	User       string `json:"user"`
	Kind       string `json:"kind"`
	Name       string `json:"name"`
	Key        string `json:"-"` // if not empty, its user has no other job with it
	Quiet      bool   `json:"-"` // no mail announces its end
	State      State  `json:"state"`
	Message    string `json:"message,omitempty"`
	ExitStatus int    `json:"exit_status"`
	Bytes      int64  `json:"bytes"`
	Submitted  Time   `json:"submitted"`
	Started    Time   `json:"started,omitempty"`
	Ended      Time   `json:"ended,omitempty"`
}

func (s *Store) jobs(where string, args ...any) ([]Job, error) {
	fields := func(j *Job) []any {
		return []any{&j.ID, &j.User, &j.Kind, &j.Name, &j.Key, &j.Quiet, &j.State, &j.Message, &j.ExitStatus, &j.Bytes, &j.Submitted, &j.Started, &j.Ended}
	}
	return selectAll(s, fields, `SELECT id, user, kind, name, key, quiet, state, message, exit_status, bytes, submitted, started, ended
		FROM jobs WHERE NOT removed AND `+where, args...)
}

// Add queues a job. The error is ErrNotFound if its key is taken.
func (s *Store) Add(j Job) error {
	return s.change(`INSERT INTO jobs (id, user, kind, name, key, quiet, state, bytes, submitted)
		VALUES (?, ?, ?, ?, ?, ?, 'queued', ?, ?) ON CONFLICT DO NOTHING`, j.ID, j.User, j.Kind, j.Name, j.Key, j.Quiet, j.Bytes, now())
}

// Job finds one by its id.
func (s *Store) Job(id string) (Job, error) { return first(s.jobs("id = ?", id)) }

// JobByKey finds one of a user's.
func (s *Store) JobByKey(user, key string) (Job, error) {
	return first(s.jobs("user = ? AND key = ? AND key != ''", user, key))
}

// JobsOf lists a user's, the newest first.
func (s *Store) JobsOf(user string) ([]Job, error) {
	return s.jobs("user = ? ORDER BY rowid DESC", user)
}

// JobsIn lists those in a state.
func (s *Store) JobsIn(state State) ([]Job, error) { return s.jobs("state = ? ORDER BY rowid", state) }

// Next is the oldest queued job of the user with the fewest running, if that is under perUser.
// Among equals it is the turn of the user who has waited longest since a start.
func (s *Store) Next(perUser int) (Job, error) {
	return first(s.jobs(`rowid = (
		SELECT oldest FROM (
			SELECT user, min(rowid) FILTER (WHERE state = 'queued') AS oldest, sum(state = 'running') AS running
			FROM jobs WHERE state IN ('queued', 'running') GROUP BY user) AS waiting
		WHERE oldest IS NOT NULL AND running < ?
		ORDER BY running, (SELECT max(started) FROM jobs WHERE user = waiting.user), oldest LIMIT 1)`, perUser))
}

// Start moves a job from Queued to Running.
func (s *Store) Start(id string) error {
	return s.change("UPDATE jobs SET state = 'running', started = ? WHERE id = ? AND state = 'queued'", now(), id)
}

// End records j's final state, message, status and size, if the job is still in the state from. So it ends once.
func (s *Store) End(j Job, from State) error {
	return s.change("UPDATE jobs SET state = ?, message = ?, exit_status = ?, bytes = ?, ended = ?, mail_due = NOT quiet AND ? WHERE id = ? AND state = ?",
		j.State, j.Message, j.ExitStatus, j.Bytes, now(), j.State != Cancelled, j.ID, from)
}

// Unannounced lists the jobs whose mail is due.
func (s *Store) Unannounced() ([]Job, error) { return s.jobs("mail_due ORDER BY ended") }

// Announced says that a job's mail has gone, or never will.
func (s *Store) Announced(id string) error {
	return s.change("UPDATE jobs SET mail_due = 0 WHERE id = ?", id)
}

// Expired lists the jobs that ended longer ago than keep.
func (s *Store) Expired(keep time.Duration) ([]Job, error) {
	return s.jobs("ended BETWEEN 1 AND ?", now()-Time(keep.Milliseconds()))
}

// Remove hides a job that has ended. Its row stays, for the record of usage.
func (s *Store) Remove(id string) error {
	return s.change("UPDATE jobs SET removed = 1 WHERE id = ? AND ended", id)
}
