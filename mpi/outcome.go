package mpi

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"time"
)

// Outcome is how a rank's work ended. The zero value is success.
type Outcome struct {
	Status  int    // the exit status
	Message string // what to tell the user, as a whole line
	// Fatal says that other ranks may be waiting for this one in vain.
	Fatal bool
}

// grace is how long the other ranks get to conclude after a fatal outcome.
const grace = 3 * time.Second

// Conclude is the last collective call before [World.Close]. It returns on every rank the job's
// outcome: the fatal one of the lowest rank, or else the lowest rank's that is not a success.
//
// If an outcome is fatal and some rank has still not concluded a few seconds later, rank 0 prints
// the message and aborts the job with its status.
func (w *World) Conclude(mine Outcome) Outcome {
	if w.size == 1 {
		return mine
	}
	w.post(0, tagOutcome, encodeOutcome(mine))
	var verdict Outcome
	if w.rank == 0 {
		w.inbox.hurry()
		w.link.listen()
		verdict = <-w.verdict
	}
	// Not a Bcast: a rank that is stuck in one would take the verdict for its data.
	parent, children := w.tree(0)
	if w.rank != 0 {
		data, _, _ := w.receive(context.Background(), address{parent, tagOutcome}, awaited)
		verdict = decodeOutcome(data)
	}
	for _, child := range children {
		<-w.post(child, tagOutcome, encodeOutcome(verdict)).done
	}
	return verdict
}

// watchOutcomes has rank 0 listen for outcomes from the start, since its own goroutines may be
// among those that wait for the failed rank.
func (w *World) watchOutcomes() {
	if w.rank != 0 || w.size == 1 {
		return
	}
	w.verdict = make(chan Outcome, 1)
	go func() {
		outcomes := make([]Outcome, w.size)
		var deadline *time.Timer
		for range w.size {
			data, rank, _ := w.receive(context.Background(), address{AnyRank, tagOutcome}, patient)
			outcome := decodeOutcome(data)
			outcomes[rank] = outcome
			if outcome.Fatal && deadline == nil {
				deadline = time.AfterFunc(grace, func() {
					fmt.Fprintln(os.Stderr, outcome.Message)
					w.Abort(outcome.Status)
				})
			}
		}
		if deadline != nil {
			deadline.Stop()
		}
		w.verdict <- gravest(outcomes)
	}()
}

func gravest(outcomes []Outcome) Outcome {
	var worst Outcome
	for _, o := range outcomes {
		if o.Fatal {
			return o
		}
		if worst.Status == 0 {
			worst = o
		}
	}
	return worst
}

func encodeOutcome(o Outcome) []byte {
	data, _ := json.Marshal(o) // plain fields cannot fail
	return data
}

func decodeOutcome(data []byte) Outcome {
	var o Outcome
	if err := json.Unmarshal(data, &o); err != nil {
		return Outcome{Status: 1, Message: "mpi: ranks run different programs: " + err.Error(), Fatal: true}
	}
	return o
}
