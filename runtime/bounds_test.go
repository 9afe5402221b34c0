package runtime_test

import (
	"slices"
	"testing"
	"time"

	"github.com/bridgectl/bridgectl/internal/upload"
	"github.com/bridgectl/bridgectl/transport"
)

func TestInFlightIsBounded(t *testing.T) {
	for name, tt := range map[string]struct{ maxInFlight, window, size, want int }{
		"by count":       {maxInFlight: 3, want: 3},
		"by default":     {window: 4096, want: 1024},
		"by two windows": {window: 20, want: 40},
		"by bytes":       {size: 1 << 20, want: 4},
		"to one giant":   {size: 17 << 20, want: 1},
	} {
		t.Run(name, func(t *testing.T) {
			bubble(t, func(r *rig) {
				r.route.MaxInFlight, r.out.window = tt.maxInFlight, tt.window
				r.out.fail(errDown)
				r.start()
				r.in.Put(slices.Repeat([]transport.Envelope{{Payload: make([]byte, tt.size)}}, 2000)...)
				r.pass(time.Minute)
				equal(r, "in flight", r.runner.InFlight(), tt.want)

				r.out.fail(nil)
				r.finish()
				equal(r, "delivered", len(r.out.accepted.all()), 2000)
				equal(r, "in flight", r.runner.InFlight(), 0)
			})
		})
	}
}

func TestRequestIsReadOnlyOnceItHasASlot(t *testing.T) {
	for name, tt := range map[string]struct{ maxInFlight, size int }{"count": {2, 0}, "bytes": {0, 8 << 20}} {
		t.Run(name, func(t *testing.T) {
			bubble(t, func(r *rig) {
				var read record[string]
				from := r.requests()
				r.route.MaxInFlight = tt.maxInFlight
				step, release := r.stuck(nil)
				r.start(step)
				var last *call
				for _, id := range numbers(3) {
					last = r.begin(func() error {
						return from.Serve(r.Context(), func() (transport.Envelope, error) {
							read.add(id)
							return transport.Envelope{Payload: make([]byte, tt.size)}, nil
						})
					})
				}
				equal(r, "read", words(&read), "0 1")
				release()
				r.must(last.result())
			})
		})
	}
}

func TestUploadsReserveTheirSize(t *testing.T) {
	bubble(t, func(r *rig) {
		from := r.requests()
		r.start()
		arrive := make(chan struct{})
		for range 100 {
			r.begin(func() error {
				return from.Serve(upload.WithSize(r.Context(), 1<<20), func() (transport.Envelope, error) {
					<-arrive
					return transport.Envelope{Payload: make([]byte, 1<<20)}, nil
				})
			})
		}
		equal(r, "being read", r.runner.InFlight(), 16)
		r.must(r.serve("small").result())
		r.pass(time.Second)
		equal(r, "being read, once the first have stalled", r.runner.InFlight(), 32)
		r.pass(time.Minute)
		equal(r, "being read at most", r.runner.InFlight(), 32)
		close(arrive)
		r.pass(time.Millisecond)
		equal(r, "delivered", len(r.out.accepted.all()), 101)
	})
}
