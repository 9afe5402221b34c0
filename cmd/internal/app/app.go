// Package app holds what every command shares: the root command, the exit
// status, and the conventions for flags and terminals.
package app

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/bridgectl/bridgectl/internal/display"
)

// ErrFailed is returned by a command that has printed a failing verdict.
var ErrFailed = errors.New("failed")

// ErrUnsure is returned by a command that has printed why it has no verdict.
var ErrUnsure = errors.New("inconclusive")

// New returns a root command with the given commands, and version.
func New(name, short string, commands ...*cobra.Command) *cobra.Command {
	root := &cobra.Command{
		Use:           name,
		Short:         short,
		Example:       firstExamples(commands),
		Version:       Version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	root.AddCommand(commands...)
	root.AddCommand(&cobra.Command{
		Use:     "version",
		Short:   "Print the version",
		Example: "  bridgectl version",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprintf(cmd.OutOrStdout(), "%s %s (%s %s/%s)\n", name, Version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
			return err
		},
	})
	adopt(root, name)
	return root
}

// adopt makes the examples of a command and those below it name the program that
// has them, their complaints about arguments show the usage, and their choices complete.
func adopt(cmd *cobra.Command, program string) {
	cmd.Example = strings.ReplaceAll(cmd.Example, "bridgectl ", program+" ")
	if check := cmd.Args; check != nil && !cmd.HasSubCommands() {
		cmd.Args = func(cmd *cobra.Command, args []string) error {
			if err := check(cmd, args); err != nil {
				return fmt.Errorf("%w; usage: %s", err, cmd.UseLine())
			}
			return nil
		}
	}
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		if choice, ok := f.Value.(interface{ Words() []string }); ok {
			cobra.CheckErr(cmd.RegisterFlagCompletionFunc(f.Name, cobra.FixedCompletions(choice.Words(), cobra.ShellCompDirectiveNoFileComp)))
		}
	})
	for _, sub := range cmd.Commands() {
		adopt(sub, program)
	}
}

// firstExamples is the example of a command that holds others: a line from each.
func firstExamples(commands []*cobra.Command) string {
	lines := make([]string, len(commands))
	for i, cmd := range commands {
		lines[i], _, _ = strings.Cut(cmd.Example, "\n")
	}
	return strings.Join(lines, "\n")
}

// Group returns a command that only holds others. Unlike cobra's default, it
// fails on a misspelt one, which a script would otherwise take for a pass.
func Group(name, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{
		Use:     name,
		Short:   short,
		Example: firstExamples(commands),
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(commands...)
	return cmd
}

// Version is the version of the module that the program was built from.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

// A Call is what a program is started with. Commands use no other streams, so a
// test can run them in its own process.
type Call struct {
	Args     []string
	In       io.Reader
	Out, Err io.Writer
}

// ThisProcess returns the call that started this process.
func ThisProcess() Call {
	return Call{Args: os.Args[1:], In: os.Stdin, Out: os.Stdout, Err: os.Stderr}
}

// Execute runs a root command and returns the exit status.
func Execute(ctx context.Context, root *cobra.Command, call Call) int {
	root.SetIn(call.In)
	root.SetOut(call.Out)
	root.SetErr(call.Err)
	err := refuseRepeats(root, call.Args)
	if err == nil {
		root.SetArgs(call.Args)
		err = root.ExecuteContext(context.WithValue(ctx, argsKey{}, call.Args))
	}
	return Status(root.Name(), err, call.Err)
}

type argsKey struct{}

// Args returns the arguments of a command's [Call] as they were typed, which its flags do not keep.
func Args(ctx context.Context) []string {
	args, _ := ctx.Value(argsKey{}).([]string)
	return args
}

// Status prints err if nothing has yet, and returns the exit status for it:
// 0 for a pass, 1 for a failing verdict, 2 if there is no verdict.
func Status(program string, err error, stderr io.Writer) int {
	switch {
	case err == nil:
		return 0
	case errors.Is(err, ErrFailed):
		return 1
	case !errors.Is(err, ErrUnsure):
		for line := range strings.Lines(err.Error()) {
			if line = strings.TrimSpace(line); line != "" {
				fmt.Fprintf(stderr, "%s: %s\n", program, display.Printable(line))
			}
		}
	}
	return 2
}
