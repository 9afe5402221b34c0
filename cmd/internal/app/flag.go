package app

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// Choice defines a flag that takes one of a few words, and completes them.
// The value that *p has is the default.
func Choice[T ~string](cmd *cobra.Command, p *T, name, usage string, words ...T) {
	c := &choice[T]{value: p}
	for _, w := range words {
		c.words = append(c.words, string(w))
	}
	cmd.Flags().Var(c, name, usage)
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(c.words, cobra.ShellCompDirectiveNoFileComp)))
}

type choice[T ~string] struct {
	value *T
	words []string
}

func (c *choice[T]) String() string { return string(*c.value) }
func (c *choice[T]) Type() string   { return strings.Join(c.words, "|") }

func (c *choice[T]) Set(word string) error {
	if !slices.Contains(c.words, word) {
		return fmt.Errorf("want one of %s", strings.Join(c.words, ", "))
	}
	*c.value = T(word)
	return nil
}
