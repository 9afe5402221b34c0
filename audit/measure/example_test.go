package measure_test

import (
	"context"
	"fmt"
	"log"

	"github.com/bridgectl/bridgectl/audit"
	"github.com/bridgectl/bridgectl/audit/measure"
)

// Package unit has no sleep, so no test is run.
func ExampleRun() {
	result, err := audit.Run(audit.Options{Paths: []string{"../../internal/unit"}})
	if err != nil {
		log.Fatal(err)
	}
	costs, err := measure.Run(context.Background(), result)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(costs.Sleeps), "sleeps")
	// Output: 0 sleeps
}
