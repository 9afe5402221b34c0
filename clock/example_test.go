package clock_test

import (
	"context"
	"fmt"
	"time"

	"github.com/bridgectl/bridgectl/clock"
)

func ExampleWait() {
	ctx, shutDown := context.WithCancel(context.Background())
	go shutDown()

	fmt.Println(clock.Wait(ctx, clock.Real{}, time.Hour))
	// Output: context canceled
}
