package bubble_test

import (
	"context"
	"fmt"
	"log"

	"github.com/bridgectl/bridgectl/audit/bubble"
)

// No test of package unit waits, so there is nothing to convert.
func ExampleConvert() {
	result, err := bubble.Convert(context.Background(), bubble.Options{Patterns: []string{"../../internal/unit"}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(result.Files), "files to write")
	// Output: 0 files to write
}
