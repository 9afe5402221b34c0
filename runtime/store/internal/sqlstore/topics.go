package sqlstore

import (
	"sync"

	"github.com/bridgectl/bridgectl/internal/wait"
	"github.com/bridgectl/bridgectl/runtime/store"
)

// Changed implements [store.Store].
func (s *Store) Changed(kind store.Change, name string) <-chan struct{} {
	return s.topics.signal(topic(kind, name)).Next()
}

func topic(kind store.Change, name string) string { return string(kind) + " " + name }

// Topics are the changes that somebody has waited for.
type Topics struct {
	mu      sync.Mutex
	signals map[string]*wait.Signal
}

func (t *Topics) signal(topic string) *wait.Signal {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.signals == nil {
		t.signals = map[string]*wait.Signal{}
	}
	if t.signals[topic] == nil {
		t.signals[topic] = new(wait.Signal)
	}
	return t.signals[topic]
}

// Notify wakes those who wait for a topic.
func (t *Topics) Notify(topic string) { t.signal(topic).Notify() }

// NotifyAll wakes everybody, as when changes may have been missed.
func (t *Topics) NotifyAll() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, s := range t.signals {
		s.Notify()
	}
}
