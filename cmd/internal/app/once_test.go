package app

import (
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/bridgectl/bridgectl/internal/check"
	"github.com/bridgectl/bridgectl/internal/flagvalue"
)

func TestAFlagTakesOneValue(t *testing.T) {
	for line, repeated := range map[string]string{
		"--url a --url b":               "url",
		"--url=a word -u a":             "url",
		"-ua -vub":                      "url",
		"--count 1 --count 2":           "count",
		"--format json --format text":   "format",
		"--shared a --shared b":         "shared",
		"--url a --count 1":             "",
		"--url --url":                   "",
		"--url a -- --url b":            "",
		"--list a --list b":             "",
		"--header a --header b":         "",
		"--verbose --verbose":           "",
		"--list --count --count --list": "",
	} {
		t.Run(line, func(t *testing.T) {
			ran := false
			cmd := &cobra.Command{Use: "leaf", Run: func(*cobra.Command, []string) { ran = true }}
			accept := func(string) error { return nil }
			cmd.Flags().StringP("url", "u", "", "")
			cmd.Flags().BoolP("verbose", "v", false, "")
			cmd.Flags().StringArray("list", nil, "")
			cmd.Flags().Func("count", "", accept)
			cmd.Flags().Func("header", "a header (repeatable)", accept)
			flagvalue.Choice(cmd.Flags(), new(string), "format", "", "text", "json")
			group := Group("group", "", cmd)
			group.PersistentFlags().String("shared", "", "")
			root := New("program", "", group)
			var stderr strings.Builder

			status := Execute(t.Context(), root, Call{Args: strings.Fields("group leaf " + line), Out: t.Output(), Err: &stderr})

			wantStatus, wantError := 0, ""
			if repeated != "" {
				wantStatus = 2
				wantError = "program: --" + repeated + " is given twice, and takes one value; see program group leaf --help\n"
			}
			check.Equal(t, "the status", status, wantStatus)
			check.Equal(t, "the error", stderr.String(), wantError)
			check.Equal(t, "whether it ran", ran, repeated == "")
		})
	}
}
