package runtime_test

import (
	"context"
	"log/slog"
	"testing"

	"github.com/bridgectl/bridgectl/runtime"
	"github.com/bridgectl/bridgectl/runtime/steps"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/memory"
)

// BenchmarkStream passes messages from memory through three header steps.
func BenchmarkStream(b *testing.B) {
	var source memory.Queue
	rt, err := runtime.New(runtime.Config{Logger: slog.New(slog.DiscardHandler)}, runtime.Route{
		ID: "bench", From: source.Receiver(),
		Steps: []runtime.Step{
			steps.SetHeader("a", steps.Literal("1")), steps.SetHeader("b", steps.Literal("2")), steps.SetHeader("c", steps.Literal("3")),
		},
		To: runtime.To(memory.SenderFunc(func(context.Context, transport.Envelope) error { return nil })),
	})
	if err != nil {
		b.Fatal(err)
	}
	if err := rt.Start(b.Context()); err != nil {
		b.Fatal(err)
	}
	e := transport.Envelope{Payload: make([]byte, 256)}
	b.ReportAllocs()
	b.ResetTimer()
	for range b.N { // not b.Loop, which would stop the timer before the queue is empty
		source.Put(e)
	}
	if err := source.WaitEmpty(b.Context()); err != nil {
		b.Fatal(err)
	}
	b.StopTimer()
	if err := rt.Stop(b.Context()); err != nil {
		b.Fatal(err)
	}
}
