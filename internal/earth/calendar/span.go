package calendar

// An Instant is a time in seconds from 1970-01-01 00:00 UTC.
type Instant int64

// Day is the date that holds the instant.
func (t Instant) Day() Day { return Day(floorDiv(int(t), SecondsPerDay)) }

// Start is the day's first instant.
func (d Day) Start() Instant { return Instant(d) * SecondsPerDay }

// A Span is the days from First to Last that a value belongs to. Its tile goes under Day.
type Span struct{ Day, First, Last Day }

// OneDay is the span of a single day.
func OneDay(d Day) Span { return Span{d, d, d} }

// Days counts them.
func (s Span) Days() int { return int(s.Last-s.First) + 1 }

// Between gives the days and length of an interval, and whether the real calendar has them. An interval of
// about a day or less belongs to the day of its middle, and a longer one to each day whose noon it holds.
// That goes under the day of its stamp, if it is one of them, and otherwise under the first.
func Between(from, to Stamp, stamp Instant) (s Span, seconds int64, exists bool) {
	const noon = SecondsPerDay / 2
	if to.Elapsed < from.Elapsed {
		from, to = to, from
	}
	seconds = to.Elapsed - from.Elapsed
	if seconds <= SecondsPerDay+noon {
		return OneDay((from.At + Instant(seconds/2)).Day()), seconds, !from.Absent
	}
	s = Span{stamp.Day(), (from.At + noon - 1).Day(), (to.At - noon - 1).Day()}
	if s.Day < s.First || s.Day > s.Last {
		s.Day = s.First
	}
	return s, seconds, s.First <= s.Last
}
