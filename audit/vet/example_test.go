package vet_test

import (
	"log"
	"os"

	"github.com/bridgectl/bridgectl/audit/vet"
)

// A program hands its arguments over if they are the go command's, which
// starts by asking for the tool's flags.
func Example() {
	args := []string{"-flags"} // os.Args[1:]
	if vet.Called(args) {
		if err := vet.Run(args, os.Stdout, os.Stderr); err != nil {
			log.Fatal(err)
		}
	}
	// Output: [{"Name":"json","Bool":true,"Usage":"emit JSON output"}]
}
