package audit_test

import (
	"fmt"
	"log"

	"github.com/bridgectl/bridgectl/audit"
)

func Example() {
	result, err := audit.Run(audit.Options{Paths: []string{"testdata/shop/..."}})
	if err == nil {
		err = result.Sure()
	}
	if err != nil {
		log.Fatal(err)
	}
	for _, f := range result.Findings {
		fmt.Printf("%s:%d: %s: %s\n", f.File, f.Line, f.Rule.Name, f.Code)
	}
	// Output: checkout.go:6: raw-wait: time.Sleep(time.Second)
}
