package transport_test

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/memory"
)

var (
	errDown    = errors.New("down")
	errRefused = transport.Permanent(errors.New("refused"))
)

func TestSendEach(t *testing.T) {
	batch := []transport.Envelope{{ID: "a"}, {ID: "b"}, {ID: "c"}}
	for name, tt := range map[string]struct {
		outcome error // of b
		cancel  bool  // while b is sent
		tried   string
		want    []error
	}{
		"all accepted":              {tried: "abc"},
		"goes on past a refusal":    {outcome: errRefused, tried: "abc", want: []error{nil, errRefused, nil}},
		"ends at a transient error": {outcome: errDown, tried: "ab", want: []error{nil, errDown, errDown}},
		"ends with its context":     {outcome: errRefused, cancel: true, tried: "ab", want: []error{nil, errRefused, context.Canceled}},
	} {
		t.Run(name, func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			var tried string
			got := transport.SendEach(ctx, batch, func(_ context.Context, e transport.Envelope) error {
				tried += e.ID
				if e.ID != "b" {
					return nil
				}
				if tt.cancel {
					cancel()
				}
				return tt.outcome
			})
			if tried != tt.tried || !slices.EqualFunc(got, tt.want, errors.Is) {
				t.Errorf("tried %s with outcomes %v, want %s with %v", tried, got, tt.tried, tt.want)
			}
		})
	}
}

func TestSendReturnsTheOneOutcome(t *testing.T) {
	for _, want := range []error{nil, errDown} {
		sender := memory.SenderFunc(func(context.Context, transport.Envelope) error { return want })
		if err := transport.Send(t.Context(), sender, transport.Envelope{}); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
}
