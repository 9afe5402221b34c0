package memory

import (
	"strconv"
	"testing"

	"github.com/bridgectl/bridgectl/transport"
)

func TestBacklogKeepsOrderAcrossBlocks(t *testing.T) {
	const size = len(block{}.entries)
	var (
		b      backlog
		popped []*entry
	)
	for _, n := range []int{size, 1, size - 1, 3*size + 1} { // it runs empty at a block's end, and within one
		for i := range n {
			b.push(transport.Envelope{ID: strconv.Itoa(len(popped) + i)})
		}
		for b.len > 0 {
			popped = append(popped, b.pop())
		}
	}
	if want := 5*size + 1; len(popped) != want {
		t.Fatalf("got %d entries, want %d", len(popped), want)
	}
	for i, e := range popped {
		if got := e.settle().ID; got != strconv.Itoa(i) || e.ID != "" {
			t.Fatalf("entry %d gave %q, and still holds %q", i, got, e.ID)
		}
	}
}
