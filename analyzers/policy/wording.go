package policy

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/bridgectl/bridgectl/analyzers/internal/catalog"
)

// The YAML decoder's complaints, which speak of Go types.
var (
	unknownField = regexp.MustCompile(`(?s)^(line \d+): field (.*) not found in type (\S+)$`)
	wrongType    = regexp.MustCompile("(?s)^(line \\d+): cannot unmarshal (\\S+) ?(`.*`)? into (\\S+)$")
)

// inUsersWords rewords those complaints for one who sees only the YAML.
func inUsersWords(err *yaml.TypeError) error {
	var problems []string
	for _, problem := range err.Errors {
		if m := unknownField.FindStringSubmatch(problem); m != nil {
			problem = fmt.Sprintf("%s: key %s is unknown (%s)", m[1], m[2], knownKeys(m[3]))
		} else if m := wrongType.FindStringSubmatch(problem); m != nil {
			problem = fmt.Sprintf("%s: want %s, not %s", m[1], wanted(m[4]), found(m[2], m[3]))
		}
		problems = append(problems, problem)
	}
	return errors.New(strings.Join(problems, "; "))
}

func knownKeys(goType string) string {
	if goType == "catalog.Library" {
		return "a library's keys are " + keysOf(reflect.TypeFor[catalog.Library]())
	}
	return "the keys are " + keysOf(reflect.TypeFor[config]())
}

func keysOf(t reflect.Type) string {
	var keys []string
	for field := range t.Fields() {
		if key := field.Tag.Get("yaml"); key != "" {
			keys = append(keys, key)
		}
	}
	last := len(keys) - 1
	return strings.Join(keys[:last], ", ") + " and " + keys[last]
}

func wanted(goType string) string {
	switch goType {
	case "policy.config":
		return "a mapping such as `strict: true`"
	case "[]*catalog.Library":
		return "a list of libraries, each with an import"
	case "catalog.Library":
		return "a library such as {import: [example.com/retry]}"
	case "bool":
		return "true or false"
	case "string":
		return "text"
	}
	return "a list such as [a, b]"
}

func found(tag, value string) string {
	switch tag {
	case "!!seq":
		return "a list"
	case "!!map":
		return "a mapping"
	}
	return cmp.Or(value, tag)
}
