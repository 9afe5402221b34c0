package ends_test

import (
	"fmt"

	"github.com/bridgectl/bridgectl/bridgetest/ends"
)

func Example() {
	patience := ends.Default()
	patience.Timeout *= 3 // for a slow bridge
	fmt.Println(patience.Timeout, patience.Quiet)
	// Output: 30s 1s
}
