package routefile

import (
	"errors"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/bridgectl/bridgectl/internal/yamlfile"

	"github.com/bridgectl/bridgectl/runtime/steps"
)

func TestValuesArriveWhole(t *testing.T) {
	const value = "a\"b'c\\d\n- e: ${V} #"
	t.Setenv("V", value)
	for written, want := range map[string]string{
		`'${V}'`:                        value,
		`'$V $${V} $'`:                  "$V ${V} $",
		`{expr: '"${V}"'}`:              value,
		`{expr: '"\"" + ''${V}${V}'''}`: `"` + value + value,
	} {
		e := message()
		if err := chain(t, "[set_subject: "+written+"]")(t.Context(), &e); err != nil || e.Subject != want {
			t.Errorf("%s: %q, %v; want %q", written, e.Subject, err, want)
		}
	}
}

func TestValuesInURLs(t *testing.T) {
	t.Setenv("V", "p@ss/ +&#")
	t.Setenv("HOST", "127.0.0.1:1")
	t.Setenv("URL", "http://127.0.0.1:1/a?timeout=1s")
	const escaped = "p%40ss%2F%20%2B%26%23"
	for written, want := range map[string]string{
		"${URL}":                        "http://127.0.0.1:1/a?timeout=1s",
		"http://${V}:${V}@${HOST}/a":    "http://" + escaped + ":" + escaped + "@127.0.0.1:1/a",
		"http://${HOST}?token=a@b-${V}": "http://127.0.0.1:1?token=a@b-" + escaped,
	} {
		if got := new(yamlfile.Parser).URL(&yaml.Node{Kind: yaml.ScalarNode, Value: written}); got != want {
			t.Errorf("%s: %s; want %s", written, got, want)
		}
	}
}

func TestNoFaultShowsASecret(t *testing.T) {
	const to = "routes:\n- id: a\n  from: http://:8080/in\n  to: "
	for _, c := range []struct{ text, value string }{
		{oneRoute + "monitor: ${V}", "hunt"},
		{oneRoute + "monitor: ${V}", `hunter"2`},
		{oneRoute + "shutdown_timeout: ${V}", "hunter2"},
		{oneRoute + "  ordering_key: ${V}", "hunter-2"},
		{oneRoute + "  ordering_key: 'text matches \"${V}\"'", "a(hunt"},
		{to + "${V}", "HUNTER:2"},
		{to + "${V}", "http://127.0.0.1/hunter2/%zz?a=b"},
		{to + "${V}", "http://127.0.0.1#token=a&hunter2"},
		{to + "http://127.0.0.1:${V}/", "hunt"},
		{to + "http://u:${V}@127.0.0.1#a=b", "hunter/2"},
		{to + "https://127.0.0.1#ca=${V}", "hunter2"},
		{to + "http://u:hunter2@127.0.0.1/%zz?token=hunter2", ""},
	} {
		t.Setenv("V", c.value)
		if got := faultsOf(t, c.text); strings.Contains(strings.ToLower(got), "hunt") {
			t.Errorf("V=%s: %s", c.value, got)
		}
	}
}

func TestNoStepErrorShowsASecret(t *testing.T) {
	t.Setenv("SHORT", "secret")
	t.Setenv("V", "secret-hunter2")
	e := message()
	err := chain(t, `[set_subject: '${SHORT}', transform: 'int("${V}")']`)(t.Context(), &e)
	if !errors.Is(err, steps.ErrExpression) || !strings.Contains(err.Error(), "int(${V})") {
		t.Error(err)
	}
}
