package explore_test

import (
	"context"
	"log"
	"os"
	"time"

	"github.com/bridgectl/bridgectl/bridgetest/explore"
	"github.com/bridgectl/bridgectl/bridgetest/plan"
	"github.com/bridgectl/bridgectl/clock"
)

func Example() {
	work, err := plan.NewWork("exploration")
	if err != nil {
		log.Fatal(err)
	}
	e := explore.Exploration{Scenario: "bridge.yaml", Duration: time.Minute, Seed: 1, Clock: clock.Real{}, Notes: os.Stderr}
	result, err := e.Run(context.Background(), work)
	if err != nil {
		log.Fatal(err)
	}
	if err := result.WriteSummary(os.Stdout); err != nil {
		log.Fatal(err)
	}
}
