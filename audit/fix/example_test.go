package fix_test

import (
	"fmt"
	"log"
	"path/filepath"

	"github.com/bridgectl/bridgectl/audit"
	"github.com/bridgectl/bridgectl/audit/fix"
)

func ExampleNew() {
	result, err := audit.Run(audit.Options{Paths: []string{"../../examples/audit"}})
	if err != nil {
		log.Fatal(err)
	}
	for _, change := range fix.New(result).Changes {
		fmt.Println(filepath.Base(change.Path), change.Fixes)
	}
	// Output: worker.go 2
}
