package nats

import (
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/bridgectl/bridgectl/internal/check"
	"github.com/bridgectl/bridgectl/transport"
)

func TestPressureOn(t *testing.T) {
	state := jetstream.StreamState{Msgs: 1000, Bytes: 100_000, LastSeq: 5000}
	for name, c := range map[string]struct {
		config   jetstream.StreamConfig
		sequence uint64
		want     transport.Pressure
	}{
		"no limits":              {jetstream.StreamConfig{MaxMsgs: -1, MaxBytes: -1}, 4001, transport.NoPressure},
		"full, but keeping up":   {jetstream.StreamConfig{MaxMsgs: 1000}, 4900, transport.NoPressure},
		"a third behind":         {jetstream.StreamConfig{MaxMsgs: 1000}, 4667, transport.MayDiscard},
		"far behind in bytes":    {jetstream.StreamConfig{MaxBytes: 100_000}, 4400, transport.WillDiscard},
		"refuses new ones":       {jetstream.StreamConfig{MaxMsgs: 1000, Discard: jetstream.DiscardNew}, 4001, transport.NoPressure},
		"half as old as it gets": {jetstream.StreamConfig{MaxAge: 2 * time.Minute}, 5000, transport.WillDiscard},
	} {
		check.Equal(t, name, pressureOn(&jetstream.StreamInfo{Config: c.config, State: state}, c.sequence, time.Minute), c.want)
	}
}

func TestCovers(t *testing.T) {
	for pair, want := range map[string]bool{
		"a.b a.b": true, "a.* a.b": true, "a.> a.b.c": true, "> a": true, "a.> a.*": true,
		"a.> a": false, "a.* a.b.c": false, "a.b a": false, "a.* a.>": false, "a.b a.*": false,
	} {
		filter, subject, _ := strings.Cut(pair, " ")
		check.Equal(t, pair, covers(filter, subject), want)
	}
}

// Servers keep consumers under these names, so they must never change.
func TestConsumerNames(t *testing.T) {
	check.Equal(t, "a plain name", consumerName("a_b"), "bridgectl-a_b")
	check.Equal(t, "one with a dot", consumerName("a.b"), "bridgectl-a_b-2e7336dc8eba")
}
