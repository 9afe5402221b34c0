package policy_test

import (
	"fmt"
	"log"

	"github.com/bridgectl/bridgectl/analyzers/policy"
)

// The shop's audit/timing.yaml has "tests: [e2e]" and "enable: [wall-clock]".
func Example() {
	dir, err := policy.Resolve("../../audit/testdata/shop")
	if err != nil {
		log.Fatal(err)
	}
	p, err := policy.Load(policy.FindRoot(dir), policy.Terms{Rules: []string{"wall-clock"}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("e2e/login.go is a test:", p.Kind("e2e/login.go") == policy.Test)
	fmt.Println("wall-clock is on:", p.Enabled("wall-clock", false))
	// Output:
	// e2e/login.go is a test: true
	// wall-clock is on: true
}
