package servicebus_test

import (
	"fmt"
	"log"
	"net/url"

	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/servicebus"
)

// Making an end checks its URL, and connects to nothing until Open.
func Example() {
	queue := &url.URL{Scheme: "servicebus", User: url.UserPassword("name", "key"), Host: "localhost", Path: "/orders"}
	from, err := servicebus.NewReceiver(queue, transport.Options{})
	if err != nil {
		log.Fatal(err)
	}
	to, err := servicebus.NewSender(queue, transport.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("a loop:", to.Capabilities().Address.Feeds(from.Capabilities().Address) != nil)

	_, err = servicebus.NewSender(queue.JoinPath("subscriptions", "billing"), transport.Options{})
	fmt.Println(err)
	// Output:
	// a loop: true
	// a target is a queue or a topic, not a subscription
}
