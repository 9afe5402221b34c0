package transport_test

import (
	"fmt"

	"github.com/bridgectl/bridgectl/transport"
)

func Example() {
	e := transport.Envelope{
		Subject: "orders/created",
		Headers: map[string]string{"content-type": "application/json"},
		Payload: []byte(`{"order":42}`),
	}
	fmt.Printf("%s (%s): %s\n", e.Subject, e.Headers["content-type"], e.Payload)
	// Output: orders/created (application/json): {"order":42}
}
