package clocktest_test

import (
	"context"
	"fmt"
	"time"

	"github.com/bridgectl/bridgectl/clock"
	"github.com/bridgectl/bridgectl/clock/clocktest"
)

func ExampleFake() {
	ctx := context.Background()
	clk := clocktest.NewFake()

	done := make(chan error)
	go func() { done <- clock.Wait(ctx, clk, time.Hour) }()

	if err := clk.WaitForTimers(ctx, 1); err != nil {
		panic(err)
	}
	clk.Advance(time.Hour)
	fmt.Println(<-done, clk.Now())
	// Output: <nil> 2000-01-01 01:00:00 +0000 UTC
}

func ExampleFake_WithTimeout() {
	clk := clocktest.NewFake()
	ctx, cancel := clk.WithTimeout(context.Background(), time.Minute)
	defer cancel()

	clk.Advance(59 * time.Second)
	fmt.Println(ctx.Err())
	clk.Advance(time.Second)
	fmt.Println(ctx.Err())
	// Output:
	// <nil>
	// context deadline exceeded
}
