package mpi

import (
	"slices"
	"sync"
)

type address struct{ rank, tag int }

func (want address) matches(from address) bool {
	return want.tag == from.tag && (want.rank == AnyRank || want.rank == from.rank)
}

// message enters the inbox when its transfer starts, so that a short one cannot overtake a long one.
type message struct {
	from   address
	data   []byte
	filled *Request
}

// urgency is how much harm a late message does, and so how often the library is polled for it.
type urgency int

const (
	patient    urgency = iota // none
	background                // the rank usually has other work
	awaited                   // the rank stands still
)

type receiver struct {
	want    address
	urgency urgency
	matched chan *message
}

// inbox pairs messages with the goroutines that wait for them, each in order of arrival.
type inbox struct {
	mu        sync.Mutex
	messages  []*message
	receivers []*receiver
	hurried   bool
}

func newInbox() *inbox { return &inbox{} }

func (b *inbox) deliver(m *message) {
	b.mu.Lock()
	defer b.mu.Unlock()
	i := slices.IndexFunc(b.receivers, func(r *receiver) bool { return r.want.matches(m.from) })
	if i < 0 {
		b.messages = append(b.messages, m)
		return
	}
	b.receivers[i].matched <- m
	b.receivers = slices.Delete(b.receivers, i, i+1)
}

func (b *inbox) expect(want address, u urgency) *receiver {
	r := &receiver{want: want, urgency: u, matched: make(chan *message, 1)}
	b.mu.Lock()
	defer b.mu.Unlock()
	i := slices.IndexFunc(b.messages, func(m *message) bool { return want.matches(m.from) })
	if i < 0 {
		b.receivers = append(b.receivers, r)
		return r
	}
	r.matched <- b.messages[i]
	b.messages = slices.Delete(b.messages, i, i+1)
	return r
}

// withdraw reports whether r was removed before a message reached it.
func (b *inbox) withdraw(r *receiver) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	i := slices.Index(b.receivers, r)
	if i >= 0 {
		b.receivers = slices.Delete(b.receivers, i, i+1)
	}
	return i >= 0
}

// wanted appends the addresses that are waited for, and returns the urgency of the most urgent.
func (b *inbox) wanted(wants []envelope) (_ []envelope, most urgency) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, r := range b.receivers {
		wants, most = append(wants, envelopeOf(r.want)), max(most, r.urgency)
		if b.hurried {
			most = awaited
		}
	}
	return wants, most
}

// hurry ends the patience of all receivers, present and future.
func (b *inbox) hurry() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.hurried = true
}
