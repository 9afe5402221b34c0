// Bridgectl audits the timing of Go code and tests message bridges.
// It is also a tool for go vet -vettool. Run "bridgectl help" for its commands.
package main

import (
	"context"
	"os"

	"github.com/bridgectl/bridgectl/cmd/internal/app"
	"github.com/bridgectl/bridgectl/cmd/internal/cli"
)

func main() { os.Exit(cli.Main(context.Background(), app.ThisProcess())) }
