package amqp_test

import (
	"fmt"
	"log"
	"net/url"

	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/amqp"
)

// A sender can tell, without a connection, which messages would come back through a receiver.
func Example() {
	from, err := amqp.NewReceiver(&url.URL{Scheme: "amqp", Host: "localhost", RawQuery: "exchange=shop&routing_key=orders.*"}, transport.Options{Route: "orders"})
	if err != nil {
		log.Fatal(err)
	}
	to, err := amqp.NewSender(&url.URL{Scheme: "amqp", Host: "localhost", RawQuery: "exchange=shop"}, transport.Options{})
	if err != nil {
		log.Fatal(err)
	}
	comesBack := to.Capabilities().Address.Feeds(from.Capabilities().Address)
	fmt.Println(comesBack("orders.created"), comesBack("invoices.created"))
	// Output: true false
}
