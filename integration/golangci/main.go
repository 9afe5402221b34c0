// Golangci is golangci-lint with the timingaudit plugin: what "golangci-lint
// custom" builds, without its clone. It is a module of its own so that
// bridgectl does not depend on golangci-lint.
package main

import (
	"fmt"
	"os"
	"runtime"

	"github.com/golangci/golangci-lint/v2/pkg/commands"
	"github.com/golangci/golangci-lint/v2/pkg/exitcodes"

	_ "github.com/bridgectl/bridgectl/analyzers/golangci"
)

func main() {
	// Without a version, golangci-lint keys its cache by the binary's hash.
	if err := commands.Execute(commands.BuildInfo{GoVersion: runtime.Version()}); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(exitcodes.Failure)
	}
}
