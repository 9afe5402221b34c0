package scenario_test

import (
	"fmt"
	"log"

	"github.com/bridgectl/bridgectl/bridgetest/scenario"
	"github.com/bridgectl/bridgectl/clock"
)

func Example() {
	s, err := scenario.Load("testdata/cuts.yaml", scenario.Options{Clock: clock.Real{}})
	if err != nil {
		log.Fatal(err)
	}
	for _, f := range s.Faults {
		fmt.Println(f.Name, "after", f.After)
	}
	// Output:
	// cut uplink after 100
	// cut uplink after 200
}
