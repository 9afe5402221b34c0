package transporttest_test

import (
	"context"
	"fmt"
	"log"

	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/memory"
	"github.com/bridgectl/bridgectl/transport/transporttest"
)

func Example() {
	ctx := context.Background()
	var queue memory.Queue
	queue.Put(transport.Envelope{ID: "order-1"})

	var intake transporttest.Intake
	receiver := queue.Receiver()
	if err := receiver.Open(ctx, &intake); err != nil {
		log.Fatal(err)
	}
	defer receiver.Close(ctx)

	d, err := intake.Take(ctx)
	fmt.Println(d.ID, err, queue.Len())
	d.Ack()
	fmt.Println(queue.Len())
	// Output:
	// order-1 <nil> 1
	// 0
}
