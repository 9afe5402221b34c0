package traffic_test

import (
	"context"
	"fmt"
	"io"

	"github.com/bridgectl/bridgectl/bridgetest/ends"
	"github.com/bridgectl/bridgectl/bridgetest/traffic"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/memory"
)

func Example() {
	sending := traffic.Sending{
		Patience: ends.Default(),
		Traffic:  traffic.Traffic{Count: 3, Size: 100},
		Out:      io.Discard,
		To: memory.SenderFunc(func(_ context.Context, e transport.Envelope) error {
			fmt.Println(len(e.Payload), "bytes")
			return nil
		}),
	}
	outcomes, err := sending.Run(context.Background())
	fmt.Println(outcomes.Acked, err)
	// Output:
	// 100 bytes
	// 100 bytes
	// 100 bytes
	// 3 <nil>
}
