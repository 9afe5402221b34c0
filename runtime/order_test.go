package runtime_test

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/bridgectl/bridgectl/runtime"
	"github.com/bridgectl/bridgectl/transport"
)

func TestStreamKeepsItsOrderThroughUnevenSteps(t *testing.T) {
	bubble(t, func(r *rig) {
		r.start(uneven)
		r.put(numbers(100)...)
		r.finish()
		r.expect(strings.Join(numbers(100), " "), "", 0)
	})
}

// uneven takes up to 6 ms, by the message's number.
func uneven(ctx context.Context, e *transport.Envelope) error {
	return taking(time.Duration(number(e.ID)*5%7)*time.Millisecond)(ctx, e)
}

func number(id string) int {
	n, _ := strconv.Atoi(id)
	return n
}

// A pipe is a target that notes its batches. It holds the first until it is
// released, so that the messages behind it pile up.
type pipe struct {
	*target
	hold    runtime.Step
	second  []error // the outcomes of the second batch
	batches record[string]
}

func (p *pipe) Send(ctx context.Context, batch []transport.Envelope) []error {
	var ids string
	for _, e := range batch {
		ids += e.ID
	}
	p.batches.add(ids)
	_ = p.hold(ctx, nil)
	if len(p.batches.all()) == 2 {
		return p.second
	}
	return nil
}

func TestBatches(t *testing.T) {
	for name, tt := range map[string]struct {
		window        int
		second        []error
		batches, dead string
	}{
		"one at a time":               {1, nil, "a b c d e", ""},
		"pipelined up to the window":  {3, nil, "a bcd e", ""},
		"from the first unconfirmed":  {3, []error{nil, errDown, errDown}, "a bcd cd e", ""},
		"with one that overtook":      {3, []error{nil, errDown, nil}, "a bcd cd e", ""},
		"not one that was refused":    {3, []error{errRefused, nil, errDown}, "a bcd d e", "b@1"},
		"singly if the count is lost": {3, []error{nil}, "a bcd b c d e", ""},
	} {
		t.Run(name, func(t *testing.T) {
			bubble(t, func(r *rig) {
				hold, release := r.stuck(nil)
				p := &pipe{target: &target{window: tt.window}, hold: hold, second: tt.second}
				r.route.To = runtime.To(p)
				r.start()
				r.put("a")
				r.put("b", "c", "d", "e")
				release()
				r.finish()
				equal(r, "batches", words(&p.batches), tt.batches)
				equal(r, "dead letters", r.dead.ids(), tt.dead)
			})
		})
	}
}

func TestConcurrencyWorksOnSoManyAtOnce(t *testing.T) {
	bubble(t, func(r *rig) {
		r.route.Concurrency = 4
		r.start(taking(time.Second))
		r.put(numbers(12)...)
		for _, left := range []int{8, 4, 0} {
			r.pass(time.Second)
			equal(r, "unacknowledged", r.in.Len(), left)
		}
	})
}

func TestKeyKeepsOrderAmongItsMessages(t *testing.T) {
	const keys = 32 // they all but never share one lane
	bubble(t, func(r *rig) {
		r.route.Concurrency = 4
		r.route.Key = func(e transport.Envelope) string { return strconv.Itoa(number(e.ID) % keys) }
		r.start(uneven)
		r.put(numbers(320)...)
		r.finish()

		got, want := r.out.accepted.all(), numbers(320)
		equal(r, "all in one order", slices.Equal(got, want), false)
		byKey := func(a, b string) int { return number(a)%keys - number(b)%keys }
		slices.SortStableFunc(got, byKey)
		slices.SortStableFunc(want, byKey)
		equal(r, "delivered, by key", strings.Join(got, " "), strings.Join(want, " "))
	})
}

// partitioned is a source whose messages take turns among some partitions.
type partitioned struct {
	transport.Receiver
	partitions int
}

func (p partitioned) Capabilities() transport.Capabilities {
	return transport.Capabilities{Partition: func(e transport.Envelope) string { return strconv.Itoa(number(e.ID) % p.partitions) }}
}

func TestPartitionIsTheDefaultKey(t *testing.T) {
	const partitions = 32
	bubble(t, func(r *rig) {
		r.route.Concurrency, r.route.From = 4, partitioned{r.route.From, partitions}
		r.start(uneven)
		r.put(numbers(320)...)
		r.finish()

		got := r.out.accepted.all()
		equal(r, "all in one order", slices.Equal(got, numbers(320)), false)
		next := map[int]int{}
		for _, id := range got {
			n := number(id)
			equal(r, id+" is in order within its partition", n >= next[n%partitions], true)
			next[n%partitions] = n
		}
	})
}
