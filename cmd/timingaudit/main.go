// Timingaudit is the timing audit of bridgectl on its own, quick to build.
// It is also a tool for go vet -vettool. Run "timingaudit help" for its commands.
package main

import (
	"context"
	"os"

	"github.com/bridgectl/bridgectl/cmd/internal/app"
	"github.com/bridgectl/bridgectl/cmd/internal/auditcmd"
)

func main() {
	os.Exit(auditcmd.Main(context.Background(), app.ThisProcess(), "timingaudit", "Audit the timing of Go code"))
}
