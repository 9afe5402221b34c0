package kafka_test

import (
	"fmt"
	"log"
	"net/url"

	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/kafka"
)

func ExampleNewReceiver() {
	u, err := url.Parse("kafkas://ann:secret@one.example.com:9093,two.example.com:9093/orders?sasl=scram-sha-512")
	if err != nil {
		log.Fatal(err)
	}
	// Once it is opened, it joins the group bridgectl.billing.
	source, err := kafka.NewReceiver(u, transport.Options{Route: "billing"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(source.Capabilities().Address.Display)
	// Output: kafkas://one.example.com:9093,two.example.com:9093/orders
}
