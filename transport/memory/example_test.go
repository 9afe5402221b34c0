package memory_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/memory"
)

// This target refuses empty messages for good, so a route would dead-letter them.
func ExampleSenderFunc() {
	target := memory.SenderFunc(func(_ context.Context, e transport.Envelope) error {
		if len(e.Payload) == 0 {
			return transport.Permanent(errors.New("no payload"))
		}
		return nil
	})

	err := transport.Send(context.Background(), target, transport.Envelope{})
	fmt.Println(err, transport.IsPermanent(err))
	// Output: no payload true
}
