package ledger

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestLedgerSettlesTheAcknowledgedPrefix(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	var (
		settled int
		acked   []bool
		acks    []func()
	)
	ledger := Ledger[int]{Settle: func(i int) {
		settled++
		if i != settled-1 {
			t.Fatalf("%d was settled in the place of %d", i, settled-1)
		}
	}}
	for range 5000 {
		if i := settled + random.IntN(4); i >= len(acks) {
			acks, acked = append(acks, ledger.Add(len(acks))), append(acked, false)
		} else if !acked[i] {
			acked[i] = true
			acks[i]()
		}
		if want := slices.Index(append(acked, false), false); settled != want {
			t.Fatalf("%d are settled; want %d", settled, want)
		}
	}
}
