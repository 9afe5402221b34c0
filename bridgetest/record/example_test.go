package record_test

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/bridgectl/bridgectl/bridgetest/ends"
	"github.com/bridgectl/bridgectl/bridgetest/record"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/memory"
)

func Example() {
	var queue memory.Queue
	queue.Put(transport.Envelope{Payload: []byte("hello")})

	recording := record.Recording{Patience: ends.Default(), From: queue.Receiver(), Out: io.Discard}
	recording.Quiet = 500 * time.Millisecond // it ends after so long a silence
	recording.Subscribed = func() error { return nil }
	recorded, err := recording.Run(context.Background())
	fmt.Println(recorded.Messages, err)
	// Output: 1 <nil>
}
