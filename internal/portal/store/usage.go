package store

// Usage is the jobs of one user, or of one user on one day.
type Usage struct {
	User                          string
	Day                           int // since 1970, in UTC
	Jobs, Queued, Running, Failed int
	Seconds                       float64 // that ended jobs ran for
	Bytes                         int64   // that are kept
}

func (s *Store) usage(rest string, args ...any) ([]Usage, error) {
	fields := func(u *Usage) []any {
		return []any{&u.User, &u.Day, &u.Jobs, &u.Queued, &u.Running, &u.Failed, &u.Seconds, &u.Bytes}
	}
	return selectAll(s, fields, `SELECT user, submitted / 86400000 AS day, count(*), sum(state = 'queued'), sum(state = 'running'), sum(state = 'failed'),
		total(iif(started AND ended, ended - started, 0)) / 1000, sum(iif(removed, 0, bytes)) FROM jobs `+rest, args...)
}

// UsageOf adds up all of a user's jobs.
func (s *Store) UsageOf(user string) (Usage, error) {
	all, err := s.usage("WHERE user = ? GROUP BY user", user)
	if len(all) == 0 {
		return Usage{User: user}, err
	}
	return all[0], err
}

// UsageByDay adds up each user's jobs by the day of their submission, from firstDay on.
func (s *Store) UsageByDay(firstDay int) ([]Usage, error) {
	return s.usage("WHERE day >= ? GROUP BY user, day ORDER BY user, day", firstDay)
}
