package nats

import (
	"fmt"
	"testing"

	"github.com/bridgectl/bridgectl/internal/check"
	"github.com/bridgectl/bridgectl/transport"
)

func TestOverdueMessagesAreSorted(t *testing.T) {
	for want, arrivals := range map[string][]uint64{
		"[3 4 5]":   {5, 3, 4},    // all that were pending
		"[3 5 7 6]": {5, 3, 7, 6}, // a newer one ends the sorting
		"[]":        {5, 3},
	} {
		var s sorter
		var passed []string
		s.expect(3, 5)
		for _, sequence := range arrivals {
			d := transport.Delivery{Envelope: transport.Envelope{ID: fmt.Sprint(sequence)}}
			s.add(sequence, d, func(d transport.Delivery) { passed = append(passed, d.ID) })
		}
		check.Equal(t, "the order", fmt.Sprint(passed), want)
	}
}
