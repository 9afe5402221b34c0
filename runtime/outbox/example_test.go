package outbox_test

import (
	"fmt"

	"github.com/bridgectl/bridgectl/runtime/outbox"
	"github.com/bridgectl/bridgectl/transport"
)

func Example() {
	order := transport.Envelope{ID: "17", Subject: "orders", Payload: []byte("2 apples")}
	redelivered, amended := order.Clone(), order.Clone()
	amended.Payload = []byte("3 apples")

	fmt.Println("stored once:", outbox.KeyOf(order) == outbox.KeyOf(redelivered))
	fmt.Println("stored once:", outbox.KeyOf(order) == outbox.KeyOf(amended))
	// Output:
	// stored once: true
	// stored once: false
}
