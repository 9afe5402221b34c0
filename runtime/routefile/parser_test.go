package routefile

import (
	"encoding/binary"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/bridgectl/bridgectl/runtime"
	"github.com/bridgectl/bridgectl/runtime/steps"
	"github.com/bridgectl/bridgectl/transport"
)

// oneRoute takes more keys from line 5 on.
const oneRoute = "routes:\n- id: a\n  from: http://:8080/in\n  to: http://127.0.0.1:9090/out\n"

func mustParse(t *testing.T, text string) *File {
	t.Helper()
	f, err := Parse("f", []byte(text), transport.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func faultsOf(t *testing.T, text string) string {
	t.Helper()
	_, err := Parse("f", []byte(text), transport.Options{})
	if err == nil {
		t.Fatalf("no fault in:\n%s", text)
	}
	return err.Error()
}

func TestDefaults(t *testing.T) {
	f := mustParse(t, oneRoute)
	if f.Monitor != "" || f.Store != runtime.DefaultStore || f.ShutdownTimeout != 25*time.Second || f.Routes[0].OnError != nil {
		t.Errorf("%+v", f)
	}
}

func TestEveryKey(t *testing.T) {
	f := mustParse(t, `
monitor: 8081
monitor_token: 007
store: my.db
shutdown_timeout: 1m
routes:
  - id: größe.1
    from: http://:8080/in
    to: ['http://u:pw@127.0.0.1:1/a#timeout=1s', http://127.0.0.1:1/a]
    delivery: direct_hold
    max_in_flight: 7
    concurrency: 3
    ordering_key: payload.n
    on_error: [{match: circuit_open, retries: 2}, {match: any, retries: 0}]
`)
	r := f.Routes[0]
	got := fmt.Sprintln(f.Monitor, f.MonitorToken, f.Store, f.ShutdownTimeout, r.ID, r.To[0].Name, r.To[1].Name, r.MaxInFlight, r.Concurrency, r.Key(message()), r.OnError)
	want := fmt.Sprintln("127.0.0.1:8081 007 my.db 1m0s größe.1 http://127.0.0.1:1/a (9059) http://127.0.0.1:1/a (950c) 7 3 9007199254740993",
		[]runtime.ErrorPolicy{{Match: steps.ErrCircuitOpen, Retries: 2}, {}})
	if got != want {
		t.Errorf("got  %swant %s", got, want)
	}
}

func TestFaults(t *testing.T) {
	step := oneRoute + "  steps:\n  - "
	to := strings.Replace(oneRoute, "http://127.0.0.1:9090/out\n", "", 1)
	for _, c := range []struct{ text, want string }{
		{"", "f:1: there are no routes"},
		{"routes: []", "f:1: there are no routes"},
		{"- a", "f:1: want keys and values"},
		{oneRoute + "---\n" + oneRoute, "more follows the first YAML document"},
		{oneRoute + "\tsteps: []", "line 5 is indented with a tab"},
		{step + "filter: ! payload.a", "f:6: YAML reads ! as a tag"},
		{oneRoute + "stor: x", `f:5: unknown key "stor"; the keys here are advertise,`},
		{oneRoute + "store: ~", "f:5: the value is empty"},
		{oneRoute + "monitor_token: null", "f:5: the value is empty"},
		{oneRoute + "monitor: here", `f:5: "here" is not an address`},
		{oneRoute + "shutdown_timeout: 25", `f:5: "25" is not a duration`},
		{oneRoute + "  id: b", `f:5: the key "id" is repeated`},
		{oneRoute + "  concurrency: 0", `f:5: "0" is not a number from 1`},
		{oneRoute + "  delivery: fast", `f:5: "fast" is not direct_hold`},
		{oneRoute + "  delivery: outbox\n  outbox_depth: 5", `f:5: "outbox" is not direct_hold or shared_outbox`},
		{oneRoute + "  outbox_depth: 5\n  delivery: direct_hold", "f:5: outbox_depth does not go with delivery: direct_hold"},
		{oneRoute + "  delivery: shared_outbox\n  outbox_depth: 0", `f:6: "0" is not a number from 1`},
		{oneRoute + "  exclusive: maybe", `f:5: "maybe" is not true or false`},
		{oneRoute + "lease_ttl: 15", `f:5: "15" is not a duration`},
		{oneRoute + "lease_ttl: 0s", `f:5: "0s" is not a duration`},
		{oneRoute + "lease_ttl: 999ms", "f:5: a lease must last at least 1s"},
		{oneRoute + "advertise:", "f:5: advertise wants the URL"},
		{oneRoute + "advertise: 127.0.0.1:8081", "f:5: advertise wants the URL"},
		{oneRoute + "advertise: http://:8081", "f:5: advertise wants the URL"},
		{oneRoute + "advertise: http://127.0.0.1:8081#a", "f:5: advertise wants the URL"},
		{oneRoute + "store: mysql://127.0.0.1/db", "f:5: a store is a file's path, or a postgres:// URL"},
		{oneRoute + "store: postgres:/127.0.0.1/db", "f:5: a store is a file's path"},
		{oneRoute + "store: host=127.0.0.1 password=x", "f:5: a store is a file's path"},
		{oneRoute + "store: postgres://me:12/x@127.0.0.1/db", "f:5: the store's URL has an @ after"},
		{oneRoute + "  ordering_key: tenant", "f:5: expression: unknown name tenant"},
		{oneRoute + "  on_error: {match: any}", `f:5: "retries" is missing`},
		{oneRoute + "  on_error: {match: all, retries: 1}", `f:5: "all" is not any,`},
		{oneRoute + "  <<: 1", "f:5: want keys and values"},
		{oneRoute + strings.TrimPrefix(oneRoute, "routes:\n"), "f:5: the route on line 2 has the ID a too"},
		{to + "[]", "f:4: there is no target"},
		{to + "ftp://127.0.0.1", `f:4: unknown URL scheme "ftp"`},
		{to + "http://127.0.0.1#timeot=1s", `f:4: unknown URL parameter "timeot"`},
		{to + "http://127.0.0.1#timeout=1", "f:4: the URL parameter timeout must be"},
		{to + "${ROUTEFILE_UNSET}", "f:4: ${ROUTEFILE_UNSET} is not set"},
		{to + "${A:-b}", "f:4: ${ starts a name"},
		{step + "filtre: true", `f:6: unknown key "filtre"`},
		{step + "{delay: 1s, stop: true}", "f:6: a step has one key"},
		{step + "filter: payload.a ==", "f:6: expression: unexpected token"},
		{step + "filter: subject", "f:6: expression: expected bool"},
		{step + "filter: !payload.a or payload.b", "f:6: YAML reads ! as a tag"},
		{step + "stop: !payload.a", "f:6: YAML reads ! as a tag"},
		{step + "transform: {a: payload.a}", "f:6: want a single value here; quote"},
		{step + "set_header:", "f:6: there is no header"},
		{step + "remove_header: []", "f:6: there is no header"},
		{step + "set_subject: {}", `f:6: "expr" is missing`},
		{step + "delay: -1s", `f:6: "-1s" is not a duration`},
		{step + "throttle: 5/day", `f:6: "5/day" is not a rate`},
		{step + "throttle: 0", `f:6: "0" is not a rate`},
		{step + "circuit_breaker: {steps: [circuit_breaker: {}]}", "f:6: a circuit breaker guards"},
		{step + "circuit_breaker: {steps: []}\n  - stop", "f:6: a circuit breaker guards"},
		{step + "circuit_breaker: {reject: maybe, steps: stop}", `f:6: "maybe" is not true or false`},
		{step + "&bad {delay: x}\n  - *bad", `f:6: "x" is not a duration`},
		{step + "&loop {circuit_breaker: {steps: [*loop, *loop]}}", "once its aliases are followed"},
		{"&loop {<<: [*loop, *loop]}", "once its aliases are followed"},
		{step + "&long {set_subject: " + strings.Repeat("x", 100_000) + "}" + strings.Repeat("\n  - *long", 100), "once its aliases are followed"},
	} {
		if got := faultsOf(t, c.text); !strings.Contains(got, c.want) || strings.Contains(got, "\n") {
			t.Errorf("%.300s\ngot  %.300s\nwant only %s", c.text, got, c.want)
		}
	}
}

func TestAliasesAndMergeKeys(t *testing.T) {
	f := mustParse(t, `
routes:
  - &first
    id: a
    from: http://:8080/a
    to: &out http://127.0.0.1:1/out
    concurrency: 2
    steps: &steps [{set_header: {a: b}}, stop]
  - {<<: *first, id: b}
  - {id: c, <<: [{concurrency: 3, max_in_flight: 4}, *first], to: [*out, *out]}
  - {id: d, from: 'http://:8080/d', to: *out, steps: *steps}
`)
	var got string
	for _, r := range f.Routes {
		got += fmt.Sprintln(r.ID, r.Concurrency, r.MaxInFlight, len(r.To), len(r.Steps))
	}
	if want := "a 2 0 1 2\nb 2 0 1 2\nc 3 4 2 2\nd 0 0 1 2\n"; got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestEncodings(t *testing.T) {
	const text = oneRoute + "  steps:\n  - set_subject: größe\n"
	wide := func(order binary.ByteOrder) string {
		data, _ := binary.Append(nil, order, utf16.Encode([]rune("\ufeff"+text)))
		return string(data)
	}
	for name, variant := range map[string]string{
		"BOM": "\ufeff" + text, "CRLF": strings.ReplaceAll(text, "\n", "\r\n"), "markers": "---\n" + text + "---\n",
		"UTF-16LE": wide(binary.LittleEndian), "UTF-16BE": wide(binary.BigEndian),
	} {
		e := message()
		if err := mustParse(t, variant).Routes[0].Steps[0](t.Context(), &e); err != nil || e.Subject != "größe" {
			t.Errorf("%s: %q, %v", name, e.Subject, err)
		}
	}
}

func TestDocumentedFiles(t *testing.T) {
	t.Setenv("ORDERS_TOKEN", "token")
	page, err := os.ReadFile("../../docs/routes.md")
	if err != nil {
		t.Fatal(err)
	}
	blocks := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(string(page), -1)
	if blocks == nil {
		t.Fatal("the page has no example")
	}
	for _, block := range blocks {
		text := block[1]
		if !strings.Contains(text, "routes:") {
			text = oneRoute + "  " + strings.ReplaceAll(text, "\n", "\n  ")
		}
		mustParse(t, text)
	}
}
