package sqs_test

import (
	"context"
	"fmt"
	"log"
	"net/url"

	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/sqs"
)

// The region, the endpoint and the credentials come from the environment.
func Example() {
	ctx := context.Background()
	sender, err := sqs.NewSender(&url.URL{Scheme: "sqs", Host: "orders"}, transport.Options{})
	if err != nil {
		log.Fatal(err)
	}
	if err := sender.Open(ctx); err != nil {
		log.Fatal(err)
	}
	defer sender.Close(ctx)

	errs := sender.Send(ctx, []transport.Envelope{{Payload: []byte{0x00, 0xff}}, {Payload: make([]byte, 1<<20)}})
	fmt.Println(errs[0])
	fmt.Println(errs[1], transport.IsPermanent(errs[1]))
	// Output:
	// <nil>
	// the message takes 1398126 bytes, and SQS's limit is 1048576 true
}
