// Package flagvalue has the kinds of flag that several commands take.
package flagvalue

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

// Choice defines a flag that takes one of a few words.
// The value that *p has is the default.
func Choice[T ~string](flags *pflag.FlagSet, p *T, name, usage string, words ...T) {
	c := &choice[T]{value: p}
	for _, w := range words {
		c.words = append(c.words, string(w))
	}
	flags.Var(c, name, usage)
}

type choice[T ~string] struct {
	value *T
	words []string
}

func (c *choice[T]) String() string { return string(*c.value) }
func (c *choice[T]) Type() string   { return strings.Join(c.words, "|") }

// Words returns what a shell may complete the flag to.
func (c *choice[T]) Words() []string { return c.words }

func (c *choice[T]) Set(word string) error {
	if !slices.Contains(c.words, word) {
		return fmt.Errorf("want one of %s", strings.Join(c.words, ", "))
	}
	*c.value = T(word)
	return nil
}
