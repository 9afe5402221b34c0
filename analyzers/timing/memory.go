package timing

import (
	"sync"

	"github.com/bridgectl/bridgectl/analyzers/internal/typed"
	"github.com/bridgectl/bridgectl/analyzers/policy"
)

// knowledge is what a [Checker] has read and worked out. It only spares work.
type knowledge struct {
	tree  *typed.Tree
	roots typed.Memo[*policy.Policy, *root]
}

const (
	// minLimit is how many bytes of source are read before any is forgotten.
	minLimit = 64 << 20
	// foldersPerLimit makes room for several times what one folder has needed,
	// so that imports which all folders share are not read again for each.
	foldersPerLimit = 4
)

// A memory bounds a Checker's knowledge by starting afresh at a limit. Its parts
// refer to each other, so they cannot be dropped one by one.
type memory struct {
	overlay map[string][]byte

	mu      sync.Mutex
	current *knowledge
	limit   int64
}

// use returns the knowledge for the check of one folder, after which the caller calls done.
func (m *memory) use() (known *knowledge, done func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.current == nil || m.current.tree.BytesRead() > m.limit {
		m.current = &knowledge{tree: typed.NewTree(m.overlay)}
	}
	known = m.current
	before := known.tree.BytesRead()
	return known, func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.limit = max(m.limit, foldersPerLimit*(known.tree.BytesRead()-before))
	}
}
