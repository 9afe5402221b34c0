package clock_test

import (
	"context"
	"fmt"
	"time"

	"github.com/bridgectl/bridgectl/clock"
	"github.com/bridgectl/bridgectl/clock/clocktest"
)

func ExampleWait() {
	ctx, shutDown := context.WithCancel(context.Background())
	go shutDown()

	fmt.Println(clock.Wait(ctx, clock.Real{}, time.Hour))
	// Output: context canceled
}

// A field of this type works unset, and a test sets it.
func ExampleOrReal() {
	var server struct{ clock clock.OrReal }
	fmt.Println(server.clock.Now().Year() > 2000)

	server.clock = clock.OrReal{Clock: clocktest.NewFake()}
	fmt.Println(server.clock.Now().Year())
	// Output:
	// true
	// 2000
}
