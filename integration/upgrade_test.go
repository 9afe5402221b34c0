//go:build integration

package integration

import (
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/open"
)

// A site is a working folder, and the build that is installed there.
type site struct {
	t            *testing.T
	dir, program string
}

func newSite(t *testing.T) *site { return &site{t, t.TempDir(), orFatal(binary())(t)} }

func releasedSite(t *testing.T) *site { return &site{t, t.TempDir(), releasedBinary(t)} }

func (s *site) upgrade() { s.program = orFatal(binary())(s.t) }

// run starts a bridge, and returns once it is ready.
func (s *site) run(args ...string) (stop func()) {
	s.t.Helper()
	b := startProgram(s.t, s.program, s.dir, append([]string{"run"}, args...)...)
	b.stderr.await(s.t, "msg=ready")
	s.t.Cleanup(func() {
		if s.t.Failed() {
			s.t.Logf("bridgectl run %s:\n%s", args, &b.stderr)
		}
	})
	return func() {
		b.signal(s.t, syscall.SIGTERM)
		if status := b.wait(); status != 0 {
			s.t.Fatalf("the bridge ended with status %d", status)
		}
	}
}

// exec runs a command to its end, and returns all that it printed.
func (s *site) exec(status int, args ...string) string {
	s.t.Helper()
	b := startProgram(s.t, s.program, s.dir, args...)
	if got := b.wait(); got != status {
		s.t.Fatalf("bridgectl %s: status %d, want %d\n%s%s", args, got, status, &b.stdout, &b.stderr)
	}
	return b.stdout.String() + b.stderr.String()
}

// A webhook logs each request as "STATUS QUERY:BODY;".
type webhook struct {
	url    string
	status atomic.Int32
	log    brokerLog
}

func startWebhook(t *testing.T, status int32) *webhook {
	h := new(webhook)
	h.status.Store(status)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // a short one fails the test's comparison
		status := h.status.Load()
		fmt.Fprintf(&h.log, "%d %s:%s;", status, r.URL.RawQuery, body)
		w.WriteHeader(int(status))
	}))
	t.Cleanup(server.Close)
	h.url = server.URL + "/hooks/T1/x"
	return h
}

// accepts waits until each payload has been accepted with a query.
func (h *webhook) accepts(t *testing.T, query string, payloads ...string) {
	t.Helper()
	for _, payload := range payloads {
		h.log.await(t, fmt.Sprintf("200 %s:%s;", query, payload))
	}
}

func produce(t *testing.T, url string, payloads ...string) {
	t.Helper()
	s := orFatal(open.Sender(url, open.Options{Logger: slog.New(slog.DiscardHandler)}))(t)
	if err := s.Open(t.Context()); err != nil {
		t.Fatal(err)
	}
	defer s.Close(t.Context())
	for _, payload := range payloads {
		if err := transport.Send(t.Context(), s, transport.Envelope{ID: payload, Subject: "a", Payload: []byte(payload)}); err != nil {
			t.Fatal(err)
		}
	}
}

// onEachSource runs a test with a way to make sources that keep a backlog for a route.
func onEachSource(t *testing.T, test func(t *testing.T, newSource func(*testing.T) string)) {
	t.Run("file", func(t *testing.T) {
		test(t, func(t *testing.T) string { return "file:" + filepath.Join(t.TempDir(), "in.jsonl") })
	})
	t.Run("mqtt", func(t *testing.T) {
		test(t, func(t *testing.T) string { return startMosquitto(t).url("a") })
	})
	t.Run("amqp", func(t *testing.T) {
		r := startRabbitMQ(t)
		test(t, func(t *testing.T) string { return r.url("?exchange=" + r.exchange(t)) })
	})
}

func TestUpgradeFindsTheBacklog(t *testing.T) {
	releasedBinary(t)
	onEachSource(t, func(t *testing.T, newSource func(*testing.T) string) {
		for name, c := range map[string]struct {
			query  string
			inFile bool
		}{
			"flags":        {query: "tenant=a"},
			"ambiguous ID": {query: "country_code=de"},
			"route file":   {query: "country_code=de", inFile: true},
		} {
			t.Run(name, func(t *testing.T) {
				s, from, h := releasedSite(t), newSource(t), startWebhook(t, http.StatusOK)
				args := []string{"--from", from, "--to", h.url + "?" + c.query}
				if c.inFile {
					args = []string{tempFile(t, "routes.yaml", fmt.Sprintf("routes: {id: orders, from: %q, to: %q}\n", from, args[3]))}
				}
				stop := s.run(args...)
				produce(t, from, "before")
				h.accepts(t, c.query, "before")
				stop()

				s.upgrade()
				for _, round := range []string{"upgraded", "restarted"} {
					backlog := numbered(round, 20)
					produce(t, from, backlog...)
					stop = s.run(args...)
					h.accepts(t, c.query, backlog...)
					stop()
				}
				if n := strings.Count(h.log.String(), ":before;"); n != 1 {
					t.Errorf("what was delivered before the upgrade arrived %d times", n)
				}
			})
		}
		t.Run("two with one ID", func(t *testing.T) { separatesTwoBridges(t, newSource(t)) })
	})
}

func separatesTwoBridges(t *testing.T, from string) {
	s, h := releasedSite(t), startWebhook(t, http.StatusOK)
	run := func(query string) (stop func()) { return s.run("--from", from, "--to", h.url+"?"+query) }
	run("country_code=de")()
	run("country_code=fr")()
	produce(t, from, "backlog")

	s.upgrade()
	stopFirst, stopSecond := run("country_code=de"), run("country_code=fr")
	h.accepts(t, "country_code=de", "backlog")
	stopFirst()
	stopSecond()
	later := numbered("later", 20)
	produce(t, from, later...)
	run("country_code=fr")
	run("country_code=de")
	h.accepts(t, "country_code=de", later...)
	h.accepts(t, "country_code=fr", later...)
}

func TestUpgradeFindsWhatIsStored(t *testing.T) {
	releasedBinary(t)
	onEachStore(t, func(t *testing.T, store string) {
		s, from := releasedSite(t), "file:"+filepath.Join(t.TempDir(), "in.jsonl")
		down, refusing := startWebhook(t, http.StatusServiceUnavailable), startWebhook(t, http.StatusBadRequest)
		const routes = "store: %q\nroutes: {id: orders, from: %q, delivery: shared_outbox, to: ['%[3]s?country_code=de', '%[3]s?country_code=fr']}\n"
		file := tempFile(t, "routes.yaml", fmt.Sprintf(routes, store, from, down.url))
		flags := []string{"--store", store, "--from", from, "--to", refusing.url + "?country_code=de"}
		produce(t, from, "a")
		stop := s.run(file)
		down.log.await(t, ":a;")
		stop()
		stop = s.run(flags...)
		refusing.log.await(t, ":a;")
		stop()

		s.upgrade()
		down.status.Store(http.StatusOK)
		refusing.status.Store(http.StatusOK)
		s.run(file)
		down.accepts(t, "country_code=de", "a")
		down.accepts(t, "country_code=fr", "a")
		if out := s.exec(0, append([]string{"dlq", "replay"}, flags...)...); !strings.Contains(out, "Replayed 1 of 1") {
			t.Error(out)
		}
		refusing.accepts(t, "country_code=de", "a")
	})
}

func TestCorrectingATargetKeepsTheMQTTBacklog(t *testing.T) {
	s, from, h := newSite(t), startMosquitto(t).url("a"), startWebhook(t, http.StatusOK)
	s.run("--from", from, "--to", h.url+"?typo")()
	backlog := numbered("m", 100)
	produce(t, from, backlog...)
	_, advice, _ := strings.Cut(s.exec(2, "run", "--from", from, "--to", h.url), "add --id ")
	old, _, _ := strings.Cut(advice, ";")
	s.run("--from", from, "--to", h.url, "--id", old)
	h.accepts(t, "", backlog...)
}

func TestOneSourceFromTwoFolders(t *testing.T) {
	from, sites := startMosquitto(t).url("a"), []*site{newSite(t), newSite(t)}
	h := startWebhook(t, http.StatusOK) // tells when a bridge has a message
	args := []string{"--from", from, "--to", "file:out.jsonl", "--to", h.url}
	for _, s := range sites {
		s.run(args...)()
	}
	produce(t, from, "for-both")
	for i, s := range sites {
		stop := s.run(args...)
		h.log.awaitTimes(t, ":for-both;", i+1)
		stop()
		if out := orFatal(os.ReadFile(filepath.Join(s.dir, "out.jsonl")))(t); !strings.Contains(string(out), "for-both") {
			t.Errorf("folder %d has %q", i+1, out)
		}
	}
}

func TestSQSTargetsInTwoRegionsEachGetTheStream(t *testing.T) {
	s, from, h := newSite(t), startMosquitto(t).url("a"), startWebhook(t, http.StatusOK)
	m := startMoto(t)
	for _, region := range []string{"us-east-1", "eu-west-1"} {
		orFatal(m.CreateQueue(t.Context(), &sqs.CreateQueueInput{QueueName: new("orders")}, func(o *sqs.Options) { o.Region = region }))(t)
		s.run("--from", from, "--to", "sqs://orders?region="+region, "--to", h.url)
	}
	produce(t, from, "for-both")
	h.log.awaitTimes(t, ":for-both;", 2)
}
