package http_test

import (
	"context"
	"fmt"
	"log"
	"net/url"

	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/http"
	"github.com/bridgectl/bridgectl/transport/transporttest"
)

func Example() {
	ctx := context.Background()
	receiver, err := http.NewReceiver(&url.URL{Scheme: "http", Host: ":0", Path: "/orders"}, transport.Options{})
	if err != nil {
		log.Panic(err)
	}
	var intake transporttest.Intake
	if err := receiver.Open(ctx, &intake); err != nil {
		log.Panic(err)
	}
	defer receiver.Close(ctx)
	go func() {
		if d, err := intake.Take(ctx); err == nil {
			fmt.Printf("%s: %s\n", d.ID, d.Payload)
			d.Ack() // the sender gets its answer only now
		}
	}()

	sender, err := http.NewSender(&url.URL{Scheme: "http", Host: receiver.Addr(), Path: "/orders"}, transport.Options{})
	if err != nil {
		log.Panic(err)
	}
	defer sender.Close(ctx)
	fmt.Println(transport.Send(ctx, sender, transport.Envelope{ID: "order-1", Payload: []byte("hello")}))
	// Output:
	// order-1: hello
	// <nil>
}
