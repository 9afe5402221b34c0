package nats_test

import (
	"fmt"
	"log"
	"net/url"

	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/nats"
)

// A route's source is a durable consumer, which keeps the backlog while the route is away.
func Example() {
	from, err := nats.NewReceiver(&url.URL{Scheme: "nats", Host: "localhost", Path: "/orders.>"}, transport.Options{Route: "orders"})
	if err != nil {
		log.Fatal(err)
	}
	can := from.Capabilities()
	fmt.Println(can.Address.Display, can.KeepsBacklog, can.Address.Receives("orders.eu.created"))
	// Output: nats://localhost:4222/orders.> true true
}
