package sse_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/url"
	"os"

	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/sse"
)

func Example() {
	ctx := context.Background()
	sender, err := sse.NewSender(&url.URL{Scheme: "sse", Host: ":0", Path: "/events"}, transport.Options{})
	if err != nil {
		log.Panic(err)
	}
	if err := sender.Open(ctx); err != nil {
		log.Panic(err)
	}
	resp, err := http.Get("http://" + sender.Addr() + "/events")
	if err != nil {
		log.Panic(err)
	}
	defer resp.Body.Close()

	fmt.Println(transport.Send(ctx, sender, transport.Envelope{ID: "order-1", Payload: []byte("two\nlines")}))
	sender.Close(ctx)
	_, _ = io.Copy(os.Stdout, resp.Body)
	// Output:
	// <nil>
	// id: order-1
	// data: two
	// data: lines
}
