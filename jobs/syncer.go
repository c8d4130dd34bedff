package jobs

import (
	"sync"
	"time"

	"github.com/terasweep/terasweep/internal/files"
)

// linger is how long finished tasks wait for others to share a sync with, while the rank has work.
const linger = 50 * time.Millisecond

// A syncer reports tasks as done once their outputs would outlast a power cut. It syncs them in
// groups, beside the tasks that follow.
type syncer struct {
	send func(*ending)
	turn sync.Mutex // one group at a time, so that a slow disk makes groups larger

	mu      sync.Mutex
	endings []*ending
	paths   []string
	put     []string    // those of the paths that came from PutFile
	timer   *time.Timer // nil while no group waits
}

func (s *syncer) add(e *ending, j *job) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.endings = append(s.endings, e)
	s.paths = append(append(s.paths, j.unsynced...), j.put...)
	s.put = append(s.put, j.put...)
	if s.timer == nil {
		s.timer = time.AfterFunc(linger, s.flush)
	}
}

// hurry is for a rank that has run out of tasks.
func (s *syncer) hurry() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.timer != nil && s.timer.Stop() {
		go s.flush()
	}
}

func (s *syncer) flush() {
	s.turn.Lock()
	defer s.turn.Unlock()
	s.mu.Lock()
	endings, paths, put := s.endings, s.paths, s.put
	s.endings, s.paths, s.put, s.timer = nil, nil, nil, nil
	s.mu.Unlock()
	failure := faultOf(files.Sync(paths...))
	for _, e := range endings {
		e.Fault = failure
		s.send(e)
	}
	files.Evict(put...)
}
