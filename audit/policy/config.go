package policy

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"go.yaml.in/yaml/v3"
)

// A Rule is the name of one of the audit's rules.
type Rule string

// The rules. Package timing says what each finds.
const (
	RawWait           Rule = "raw-wait"
	UncancellableWait Rule = "uncancellable-wait"
	TestSleep         Rule = "test-sleep"
	HardcodedDuration Rule = "hardcoded-duration"
	WallClock         Rule = "wall-clock"
)

var onByDefault = map[Rule]bool{
	RawWait:           true,
	UncancellableWait: true,
	TestSleep:         true,
	HardcodedDuration: false,
	WallClock:         false,
}

// OptIn reports whether the rule is off unless the configuration enables it.
func (r Rule) OptIn() bool { return !onByDefault[r] }

// UnmarshalYAML refuses a name that is no rule's.
func (r *Rule) UnmarshalYAML(n *yaml.Node) error {
	if _, ok := onByDefault[Rule(n.Value)]; !ok {
		return fmt.Errorf("line %d: unknown rule %q; the rules are %v", n.Line, n.Value, slices.Sorted(maps.Keys(onByDefault)))
	}
	*r = Rule(n.Value)
	return nil
}

// config is the content of [ConfigFile].
type config struct {
	Clock   globs  `yaml:"clock"`
	Tests   globs  `yaml:"tests"`
	Exclude globs  `yaml:"exclude"`
	Enable  []Rule `yaml:"enable"`
	Disable []Rule `yaml:"disable"`
	Strict  bool   `yaml:"strict"`
}

func parseConfig(data []byte) (config, error) {
	c := config{Clock: globs{"**/clock", "**/clocktest"}}
	dec := yaml.NewDecoder(bytes.NewReader(data))
	dec.KnownFields(true)
	err := dec.Decode(&c)
	if typeErr, ok := errors.AsType[*yaml.TypeError](err); ok {
		return c, errors.New(inUsersWords.Replace(strings.Join(typeErr.Errors, "; ")))
	}
	// A second document would go unapplied, or silently undo the first.
	for err == nil {
		var next yaml.Node
		if err = dec.Decode(&next); err == nil && next.Content[0].ShortTag() != "!!null" {
			err = fmt.Errorf(`line %d: a second document starts here: remove the "---"`, next.Line)
		}
	}
	if !errors.Is(err, io.EOF) {
		return c, err
	}
	for _, r := range c.Enable {
		if slices.Contains(c.Disable, r) {
			return c, fmt.Errorf("%s is both enabled and disabled", r)
		}
	}
	return c, nil
}

var inUsersWords = strings.NewReplacer(
	"field ", "key ",
	"not found in type policy.config", "is unknown (the keys are clock, tests, exclude, enable, disable and strict)",
	"policy.config", "a mapping such as `strict: true`",
	"policy.globs", "a list such as [a, b]",
	"[]policy.Rule", "a list such as [a, b]",
)

// A glob is a doublestar pattern for slash paths below the root.
type glob string

// UnmarshalYAML accepts a pattern in the forms that paths are typed in.
func (g *glob) UnmarshalYAML(n *yaml.Node) error {
	pattern := path.Clean(strings.TrimSuffix(strings.ReplaceAll(n.Value, `\`, "/"), "/..."))
	pattern = strings.TrimPrefix(pattern, "/")
	if n.Value == "" || !doublestar.ValidatePattern(pattern) {
		return fmt.Errorf("line %d: %q is not a valid glob", n.Line, n.Value)
	}
	if first, _, _ := strings.Cut(pattern, "/"); first == "." || first == ".." || strings.HasPrefix(first, "!") {
		return fmt.Errorf(`line %d: %q would match nothing: a glob names paths below the root ("**" is all of them), and cannot be negated`, n.Line, n.Value)
	}
	*g = glob(pattern)
	return nil
}

type globs []glob

// find returns the outermost of rel and its folders that a pattern matches.
func (gs globs) find(rel string) (string, bool) {
	for end := range len(rel) + 1 {
		if end < len(rel) && rel[end] != '/' {
			continue
		}
		for _, g := range gs {
			if doublestar.MatchUnvalidated(string(g), rel[:end]) {
				return rel[:end], true
			}
		}
	}
	return "", false
}
