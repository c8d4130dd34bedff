package farm

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"os"
	"slices"
	"time"
)

const (
	sampleInterval = 5 * time.Second
	// historyBytes is how much of the end of the history is shown: about 90,000 samples.
	historyBytes = 8 << 20
	historyShown = 240
)

// A Sample is the farm at one moment.
type Sample struct {
	Time    time.Time `json:"time"`
	Waiting int       `json:"waiting"`
	Running int       `json:"running"`
	Done    int       `json:"done"`
	Failed  int       `json:"failed"`
}

// sample counts the folders themselves, which no dead worker can leave out of date.
func (l layout) sample(box inbox) (Sample, error) {
	s := Sample{Time: time.Now().UTC().Truncate(time.Millisecond), Done: countIn(l.results()), Failed: countIn(l.failed())}
	workers, _ := namesIn(l.claims()) // listing the inbox reports the error
	for _, worker := range workers {
		s.Running += claimsOf(l.claims(), worker)
	}
	waiting, err := box.names()
	s.Waiting = len(waiting)
	return s, err
}

func countIn(dir string) int {
	names, _ := namesIn(dir) // a folder that cannot be read shows nothing
	return len(slices.DeleteFunc(names, func(name string) bool { return name[0] == '.' }))
}

// recordHistory adds a sample, unless nothing has changed. One goroutine at a time may call it.
func (w *worker) recordHistory() error {
	s, err := w.sample(w.box)
	if err != nil {
		return err
	}
	unchanged := w.lastSample
	if unchanged.Time = s.Time; s == unchanged {
		w.quietUntil = s.Time
		return nil
	}
	lines := s.line()
	if w.quietUntil.After(w.lastSample.Time) {
		// Without its end, a quiet spell would dilute the throughput that follows.
		unchanged.Time = w.quietUntil
		lines = append(unchanged.line(), lines...)
	}
	w.lastSample = s
	return appendTo(w.history(), lines)
}

func (s Sample) line() []byte {
	encoded, _ := json.Marshal(s) // numbers and a time
	return append(encoded, '\n')
}

func appendTo(path string, lines []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(lines)
	return errors.Join(err, file.Close())
}

// readHistory returns an even selection of the samples, oldest first. Torn lines are passed over.
func (l layout) readHistory() []Sample {
	file, err := os.Open(l.history())
	if err != nil {
		return nil
	}
	defer file.Close()
	_, _ = file.Seek(-historyBytes, io.SeekEnd) // a shorter file is read from its start
	var all []Sample
	for lines := bufio.NewScanner(file); lines.Scan(); {
		var s Sample
		if json.Unmarshal(lines.Bytes(), &s) == nil {
			all = append(all, s)
		}
	}
	slices.SortStableFunc(all, func(a, b Sample) int { return a.Time.Compare(b.Time) })
	var shown []Sample
	for i := 0; i < len(all); i += (len(all)-1)/historyShown + 1 {
		shown = append(shown, all[i])
	}
	return shown
}
