// Package auditcmd holds the commands of the timing audit, which bridgectl
// and timingaudit share.
package auditcmd

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/bridgectl/bridgectl/audit/vet"
	"github.com/bridgectl/bridgectl/cmd/internal/app"
)

// Main runs a program that has the audit's commands, serves go vet, and has
// any further commands given. It returns the exit status.
func Main(ctx context.Context, call app.Call, name, short string, more ...*cobra.Command) int {
	if vet.Called(call.Args) {
		err := vet.Run(call.Args, call.Out, call.Err)
		if errors.Is(err, vet.ErrFindings) {
			err = app.ErrFailed
		}
		return app.Status(name, err, call.Err)
	}
	commands := append([]*cobra.Command{newAudit(), newAllowlist(), newClock(), newSynctest(), newExplain()}, more...)
	return app.Execute(ctx, app.New(name, short, commands...), call)
}
