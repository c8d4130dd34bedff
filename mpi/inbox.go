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

type receiver struct {
	want    address
	patient bool // a late answer does no harm, so it is no reason to poll often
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

func (b *inbox) expect(want address, patient bool) *receiver {
	r := &receiver{want: want, patient: patient, matched: make(chan *message, 1)}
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

// wanted appends the addresses that are waited for, and reports whether any receiver is in a hurry.
func (b *inbox) wanted(wants []address) (_ []address, urgent bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, r := range b.receivers {
		wants = append(wants, r.want)
		urgent = urgent || b.hurried || !r.patient
	}
	return wants, urgent
}

// hurry ends the patience of all receivers, present and future.
func (b *inbox) hurry() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.hurried = true
}
