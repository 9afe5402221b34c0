// Package auditcmd holds the commands of the timing audit, which bridgectl
// and timingaudit share.
package auditcmd

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/bridgectl/bridgectl/audit/vet"
	"github.com/bridgectl/bridgectl/cmd/internal/app"
)

// Main runs a program that has the audit's commands, serves go vet, and has
// any further commands given. It returns the exit status.
func Main(name, short string, more ...*cobra.Command) int {
	args := os.Args[1:]
	if vet.Called(args) {
		err := vet.Run(args, os.Stdout, os.Stderr)
		if errors.Is(err, vet.ErrFindings) {
			err = app.ErrFailed
		}
		return app.Status(name, err, os.Stderr)
	}
	commands := append([]*cobra.Command{newAudit(), newAllowlist(), newExplain()}, more...)
	return app.Execute(app.New(name, short, commands...), args)
}
