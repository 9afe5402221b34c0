package main

import (
	"fmt"
	"net/http"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/bridgectl/bridgectl/runtime/store"
	"github.com/bridgectl/bridgectl/runtime/store/sqlite"
	"github.com/bridgectl/bridgectl/transport"
)

func deadLetter(route, target, payload string) store.Letter {
	return store.Letter{
		Route: route, Target: target, Reason: "refused", Time: time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC),
		Envelope: transport.Envelope{ID: "m1", Subject: "in", Headers: map[string]string{"key": payload}, Payload: []byte(payload)},
	}
}

// seed adds letters to bridge.db.
func (w workdir) seed(letters ...store.Letter) {
	w.t.Helper()
	s := sqlite.New(w.path("bridge.db"))
	_, err := s.Swap(w.t.Context(), nil, letters...)
	noError(w.t, err)
	noError(w.t, s.Close())
}

// wantLetters compares the IDs that dlq list prints.
func (w workdir) wantLetters(want string, args ...string) {
	w.t.Helper()
	var ids []string
	_, rows, _ := strings.Cut(w.exec(0, append([]string{"dlq", "list"}, args...)...), "\n")
	for row := range strings.Lines(rows) {
		ids = append(ids, strings.Fields(row)[0])
	}
	if got := strings.Join(ids, " "); got != want {
		w.t.Errorf("the letters are %q, want %q", got, want)
	}
}

func TestDLQListAndShow(t *testing.T) {
	w := newWorkdir(t)
	w.seed(deadLetter("orders", "a", "one"), deadLetter("bills", "", "two"))
	wantMatch(t, w.exec(0, "dlq", "list"), `^ID +TIME +ROUTE +TARGET +REASON
1 +2026-01-02T03:04:05Z +orders +a +refused
2 +\S+ +bills +\(a step\) +refused
$`)
	w.wantLetters("2", "--route", "bills")
	wantMatch(t, w.exec(0, "dlq", "show", "2"), `^Letter: +2\n`, `Message ID: +m1\nSubject: +in\nHeader: +key: two\nPayload: +two\n\n$`)

	dump := w.exec(0, "dlq", "list", "--format", "json")
	wantMatch(t, dump, `^{"letter":1,"route":"orders","target":"a","reason":"refused",`)
	noError(t, os.WriteFile(w.path("dump"), []byte(dump), 0o600))
	noError(t, os.WriteFile(w.path("first"), []byte(`{"headers":{"key":"one"},"payload":"one"}`), 0o600))
	wantMatch(t, w.exec(1, "verify", "dump", "first", "--tid-header", "key"), `(?s)[Mm]issing.*two`)
}

func TestDLQKeepsControlCharactersAsText(t *testing.T) {
	const text = "a\x1b[2J\r\n\t\u009b\u202e\xffz"
	w, l := newWorkdir(t), deadLetter(text, text, text)
	l.Reason, l.Envelope.ID, l.Envelope.Subject, l.Envelope.Headers = text, text, text, map[string]string{text: text}
	w.seed(l)
	for command, fields := range map[string]int{"list": 3, "show": 8} {
		out := w.exec(0, "dlq", command, "1")
		if strings.Count(out, `a\x1b[2J\r\n\t\u009b\u202e\xffz`) != fields {
			t.Errorf("%s: want %d escaped fields in %q", command, fields, out)
		}
	}
}

func TestDLQPurge(t *testing.T) {
	w := newWorkdir(t)
	w.httpRoute("", newHTTPTarget(t, http.StatusOK).URL)
	w.seed(deadLetter("orders", "", "1"), deadLetter("orders", "", "2"), deadLetter("removed", "", "3"), deadLetter("orders", "", "4"))
	for _, c := range []struct {
		want string
		args []string
	}{
		{"give either", []string{"purge"}},
		{"give either", []string{"purge", "1", "--all"}},
		{"no letter 9", []string{"purge", "1", "9"}},
		{"no letter 3", []string{"purge", "3", "--route", "orders"}},
		{"not a letter's ID", []string{"purge", "1", "two"}},
		{"--route must not be empty", []string{"purge", "--all", "--route", ""}},
		{"--store must not be empty", []string{"purge", "--all", "--store", ""}},
		{"argument is empty", []string{"purge", "--all", ""}},
		{"no such route", []string{"replay", "routes.yaml", "--route", "oders"}},
		{"needs the route file", []string{"replay"}},
		{"give the ID", []string{"show", "routes.yaml"}},
		{"there is no store", []string{"list", "--store", "brigde.db"}},
	} {
		wantMatch(t, w.exec(2, append([]string{"dlq"}, c.args...)...), c.want)
	}
	w.wantLetters("1 2 3 4")
	wantMatch(t, w.exec(0, "dlq", "purge", "2"), `^Purged 1 letter\.`)
	w.exec(0, "dlq", "purge", "routes.yaml", "--route", "removed", "--all")
	w.wantLetters("1 4")
	wantMatch(t, w.exec(0, "dlq", "purge", "--all"), `^Purged 2 letters\.`)
	w.wantLetters("")
}

func TestDLQReplayGoesOnlyWhereItFailed(t *testing.T) {
	w, a, b := newWorkdir(t), newHTTPTarget(t, http.StatusOK), newHTTPTarget(t, http.StatusBadRequest)
	w.routes(fmt.Sprintf(`
routes:
  - id: orders
    from: http://:0
    steps: [transform: text + "!"]
    to: [%q, %q]
`, a.URL, b.URL))
	w.seed(deadLetter("orders", b.URL, "sent"), deadLetter("orders", "", "stepped"), deadLetter("orders", "gone", "x"), deadLetter("removed", "", "y"))
	w.bridge("routes.yaml")

	wantMatch(t, w.exec(1, "dlq", "replay", "routes.yaml"), `Replayed 0 of 4`, `Letter 1: .*400`, `Letter 3: .*no longer has the target`, `no such route: "removed"`)
	a.wantBodies(t, "stepped!")
	b.wantBodies(t, "sent", "stepped!")
	w.wantLetters("1 3 4 6")

	b.status.Store(http.StatusOK)
	wantMatch(t, w.exec(0, "dlq", "replay", "routes.yaml", "1", "6"), `^Replayed 2 of 2 letters`)
	a.wantBodies(t)
	b.wantBodies(t, "sent", "stepped!")
	w.wantLetters("3 4")
}

func TestDLQReplayGivesUpThenKeepsOrder(t *testing.T) {
	w, target := newWorkdir(t), newHTTPTarget(t, http.StatusServiceUnavailable)
	w.httpRoute("", target.URL)
	var (
		letters []store.Letter
		ids     []string
	)
	for id := 1; id <= 101; id++ { // more than a page
		ids = append(ids, strconv.Itoa(id))
		letters = append(letters, deadLetter("orders", target.URL, strconv.Itoa(id)))
	}
	w.seed(letters...)
	wantMatch(t, w.exec(1, "dlq", "replay", "routes.yaml", "--timeout", "1ns"), `Gave up`, `Replayed 0 of 101`)
	w.wantLetters(strings.Join(ids, " "))

	for len(target.requests) > 0 {
		<-target.requests
	}
	target.status.Store(http.StatusOK)
	w.exec(0, "dlq", "replay", "routes.yaml")
	target.wantBodies(t, ids...)
	w.wantLetters("")
}
