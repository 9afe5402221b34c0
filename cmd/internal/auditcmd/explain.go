package auditcmd

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bridgectl/bridgectl/analyzers/policy"
	"github.com/bridgectl/bridgectl/analyzers/timing"
	"github.com/bridgectl/bridgectl/audit"
)

// A topic is a word that the audit prints, with its section of Markdown.
type topic struct{ name, text string }

func newTopic(name, body string) topic {
	return topic{name, "## " + name + "\n\n" + body + "\n"}
}

var staleTopic = newTopic(audit.StaleRule,
	"An allowlist entry that matches no finding fails the audit, because it could excuse\n"+
		"a new wait. Delete it, or run `bridgectl allowlist prune`.")

var classTopics = []topic{
	newTopic(string(timing.Replaceable),
		"The wait stands in for a signal, as a sleep until a server is up does. Add the\n"+
			"signal, and wait for that."),
	newTopic(string(timing.Deadline),
		"The wait bounds an operation, as a dial timeout does. Take its length from\n"+
			"configuration, and set it through the Clock."),
	newTopic(string(timing.Essential),
		"The wait is the point: a backoff, a heartbeat, a rate limit or a TTL. Keep it, but\n"+
			"make it cancellable and configurable, and wait through the Clock."),
	newTopic(audit.BaselineClass,
		"`allowlist baseline` wrote the entry, and nobody has reviewed it. Fix the wait, or\n"+
			"justify it with `allowlist add`."),
	newTopic(audit.Unjustified,
		"`--report` counts an entry here if it has no class. Give it one with `allowlist add`."),
}

func ruleTopics() (topics []topic) {
	for _, r := range timing.Rules() {
		topics = append(topics, topic{r.Name, explain(r)})
	}
	return append(topics, staleTopic)
}

// chapter joins topics under a title.
func chapter(title string, topics []topic) string {
	text := "# " + title + "\n"
	for _, t := range topics {
		text += "\n" + t.text
	}
	return text
}

func newExplain() *cobra.Command {
	rules := ruleTopics()
	topics := slices.Concat(rules, classTopics)
	var names []string
	for _, t := range topics {
		names = append(names, t.name)
	}
	return &cobra.Command{
		Use:       "explain [RULE|CLASS]",
		Short:     "Give the reason for a rule, or the meaning of a class",
		Example:   "  bridgectl explain uncancellable-wait\n  bridgectl explain REPLACEABLE",
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: names,
		RunE: func(cmd *cobra.Command, args []string) error {
			text := chapter("Rules", rules) + "\n" + chapter("Classes", classTopics)
			if len(args) == 1 {
				i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, args[0]) })
				if i < 0 {
					return fmt.Errorf("no rule or class is named %q; there are %s", args[0], strings.Join(names, ", "))
				}
				text = topics[i].text
			}
			_, err := io.WriteString(cmd.OutOrStdout(), text)
			return err
		},
	}
}

// explain writes a rule's documentation in Markdown that also reads well as it is.
func explain(r *timing.Rule) string {
	scope := "production code"
	if r.Applies == policy.Test {
		scope = "tests"
	}
	if r.OptIn {
		scope += ", if `enable` in `" + policy.ConfigFile + "` lists it"
	}
	return fmt.Sprintf("## %s\n\n%s\nIt applies to %s.\n\n%s\n\nBefore:\n\n```go\n%s\n```\n\nAfter:\n\n```go\n%s\n```\n",
		r.Name, r.Summary, scope, r.Why, r.Before, r.After)
}
