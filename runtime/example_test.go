package runtime_test

import (
	"context"
	"fmt"
	"log"

	"github.com/bridgectl/bridgectl/runtime"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/memory"
)

func Example() {
	ctx := context.Background()
	var orders, shipping memory.Queue
	rt, err := runtime.New(runtime.Config{}, runtime.Route{
		ID:   "orders",
		From: orders.Receiver(),
		Steps: []runtime.Step{func(_ context.Context, e *transport.Envelope) error {
			if e.Subject == "test" {
				return runtime.ErrStop
			}
			e.Headers["region"] = "eu"
			return nil
		}},
		To: runtime.To(shipping.Sender()),
	})
	if err != nil {
		log.Fatal(err)
	}
	if err := rt.Start(ctx); err != nil {
		log.Fatal(err)
	}

	orders.Put(transport.Envelope{ID: "1", Subject: "test"}, transport.Envelope{ID: "2", Subject: "order"})
	shipped, err := shipping.Take(ctx, 1)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("shipped:", shipped[0].ID, shipped[0].Headers)

	if err := rt.Stop(ctx); err != nil {
		log.Fatal(err)
	}
	fmt.Println("unacknowledged:", orders.Len())
	// Output:
	// shipped: 2 map[region:eu]
	// unacknowledged: 0
}
