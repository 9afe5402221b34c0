package typed

import "sync"

// A Memo computes the value for each key once. It is safe for concurrent use,
// and its zero value is ready.
type Memo[K comparable, V any] struct {
	mu     sync.Mutex
	values map[K]*memoized[V]
}

type memoized[V any] struct {
	once  sync.Once
	value V
}

// Get returns the value for key. It calls compute, which must not ask for the
// same key, only if nobody has yet.
func (m *Memo[K, V]) Get(key K, compute func() V) V {
	m.mu.Lock()
	entry, ok := m.values[key]
	if !ok {
		if m.values == nil {
			m.values = map[K]*memoized[V]{}
		}
		entry = &memoized[V]{}
		m.values[key] = entry
	}
	m.mu.Unlock()
	entry.once.Do(func() { entry.value = compute() })
	return entry.value
}
