package runtime_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/bridgectl/bridgectl/runtime"
	"github.com/bridgectl/bridgectl/runtime/store"
	"github.com/bridgectl/bridgectl/runtime/store/sqlite"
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

// A route stores its messages, and the target refuses one of them for good.
func Example_outbox() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Panic(err)
	}
	defer os.RemoveAll(dir)
	db := sqlite.New(filepath.Join(dir, "bridge.db"))
	defer db.Close()

	var orders, billed memory.Queue
	billing := memory.SenderFunc(func(_ context.Context, e transport.Envelope) error {
		if len(e.Payload) == 0 {
			return transport.Permanent(errors.New("the order is empty"))
		}
		billed.Put(e)
		return nil
	})
	rt, err := runtime.New(runtime.Config{Store: db}, runtime.Route{
		ID: "orders", From: orders.Receiver(), To: runtime.To(billing), Delivery: runtime.SharedOutbox,
	})
	if err != nil {
		log.Panic(err)
	}
	if err := rt.Start(ctx); err != nil {
		log.Panic(err)
	}

	orders.Put(transport.Envelope{ID: "1"}, transport.Envelope{ID: "2", Payload: []byte("a book")})
	delivered, err := billed.Take(ctx, 1)
	if err != nil {
		log.Panic(err)
	}
	if err := rt.WaitQuiescent(ctx, runtime.QuiescentOptions{Outbox: true}); err != nil {
		log.Panic(err)
	}
	letters, err := db.List(ctx, store.Query{Route: "orders"})
	if err != nil {
		log.Panic(err)
	}
	if err := rt.Stop(ctx); err != nil {
		log.Panic(err)
	}
	fmt.Println("delivered:", delivered[0].ID)
	fmt.Println("dead letter:", letters[0].Envelope.ID)
	// Output:
	// delivered: 2
	// dead letter: 1
}
