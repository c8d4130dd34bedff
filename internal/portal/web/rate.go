package web

import (
	"context"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
)

// A rate limits how often each user or address does a thing, after a first burst.
type rate struct {
	interval, credit time.Duration

	mu  sync.Mutex
	due *lru.Cache[string, time.Time] // when the key would be through, at the steady rate
}

func newRate(perSecond, burst int) *rate {
	interval := time.Second / time.Duration(perSecond)
	due, _ := lru.New[string, time.Time](1 << 16) // the size is valid
	return &rate{interval: interval, credit: time.Duration(burst) * interval, due: due}
}

func (r *rate) allow(key string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	now := time.Now()
	due, _ := r.due.Get(key)
	owed := max(0, due.Sub(now)) + r.interval
	if owed > r.credit {
		return false
	}
	r.due.Add(key, now.Add(owed))
	return true
}

// A crowd limits how many things each user does at once.
type crowd struct {
	most int

	mu     sync.Mutex
	inside map[string]int
}

func newCrowd(most int) *crowd { return &crowd{most: most, inside: map[string]int{}} }

func (c *crowd) enter(user string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.inside[user] == c.most {
		return false
	}
	c.inside[user]++
	return true
}

func (c *crowd) leave(user string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.inside[user]--
}

// A gate makes work wait its turn. No user can take all its places.
type gate struct {
	all     chan struct{}
	perUser int
	users   sync.Map // of chan struct{}
}

func newGate(places, perUser int) *gate {
	return &gate{all: make(chan struct{}, places), perUser: perUser}
}

func (g *gate) pass(ctx context.Context, user string, work func() error) error {
	own, _ := g.users.LoadOrStore(user, make(chan struct{}, g.perUser))
	for _, places := range []chan struct{}{own.(chan struct{}), g.all} {
		select {
		case places <- struct{}{}:
			defer func() { <-places }()
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return work()
}
