package golangci_test

import (
	"fmt"
	"log"

	"github.com/golangci/plugin-module-register/register"

	_ "github.com/bridgectl/bridgectl/analyzers/golangci"
)

// A build of golangci-lint that imports the package finds the linter by name.
func Example() {
	newPlugin, err := register.GetPlugin("timingaudit")
	if err != nil {
		log.Fatal(err)
	}
	plugin, err := newPlugin(nil)
	if err != nil {
		log.Fatal(err)
	}
	analyzers, err := plugin.BuildAnalyzers()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(analyzers[0].Name, plugin.GetLoadMode())
	// Output: timingaudit syntax
}
