package main

import (
	"bytes"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"

	mochi "github.com/mochi-mqtt/server/v2"
	"github.com/mochi-mqtt/server/v2/packets"
)

// testerDir keeps the tester's temporary folders within the test's own.
func testerDir(t *testing.T, env ...string) workdir {
	t.Parallel()
	return newWorkdir(t, append(env, "TMPDIR="+t.TempDir())...)
}

func (w workdir) contents(name string) string {
	w.t.Helper()
	data, err := os.ReadFile(w.path(name))
	noError(w.t, err)
	return string(data)
}

// hook serves a function that gets each body and gives the status, one call at a time.
func hook(t *testing.T, handle func(body []byte) int) string {
	var mu sync.Mutex
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // a sender may be killed
		mu.Lock()
		defer mu.Unlock()
		w.WriteHeader(handle(body))
	}))
	t.Cleanup(server.Close)
	return server.URL
}

var messageNumber = regexp.MustCompile(`"n":(\d+)`)

// forwarder is a bridge that sends on what forward makes of each message. A probe has the number 1.
func forwarder(t *testing.T, forward func(n string, body []byte) [][]byte) (send, receive string) {
	receive = "http://" + freeAddress(t) + "/out"
	return hook(t, func(body []byte) int {
		for _, out := range forward(string(messageNumber.FindSubmatch(body)[1]), body) {
			req, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, receive, bytes.NewReader(out)) // the URL is valid
			if resp, err := http.DefaultClient.Do(req); err == nil {
				resp.Body.Close()
			}
		}
		return http.StatusOK
	}), receive
}

type openDoor struct{ mochi.HookBase }

func (*openDoor) Provides(b byte) bool {
	return b == mochi.OnConnectAuthenticate || b == mochi.OnACLCheck || b == mochi.OnSessionEstablished
}
func (*openDoor) OnConnectAuthenticate(*mochi.Client, packets.Packet) bool { return true }
func (*openDoor) OnACLCheck(*mochi.Client, string, bool) bool              { return true }

// OnSessionEstablished turns off the broker's flow control, which takes a read
// lock twice and so can deadlock.
func (*openDoor) OnSessionEstablished(c *mochi.Client, _ packets.Packet) {
	c.State.Inflight.ResetSendQuota(0)
}

// mqttBroker runs one in the test's process.
func mqttBroker(t *testing.T) (*mochi.Server, string) { return mqttBrokerBehind(t, new(openDoor)) }

func mqttBrokerBehind(t *testing.T, door mochi.Hook) (*mochi.Server, string) {
	server := mochi.New(&mochi.Options{Logger: slog.New(slog.DiscardHandler), InlineClient: true})
	noError(t, server.AddHook(door, nil))
	noError(t, server.Serve())
	socket := occupy(t)
	var clients sync.WaitGroup
	clients.Go(func() {
		for conn, err := socket.Accept(); err == nil; conn, err = socket.Accept() {
			clients.Go(func() { _ = server.EstablishConnection("test", conn) })
		}
	})
	t.Cleanup(func() {
		socket.Close()
		clients.Wait()
		server.Close()
	})
	return server, "mqtt://" + socket.Addr().String()
}

func TestPlantedFaultsAreCountedExactly(t *testing.T) {
	w := testerDir(t)
	var held []byte
	send, receive := forwarder(t, func(n string, body []byte) [][]byte {
		switch n {
		case "10", "11", "12", "40", "41":
			return nil
		case "20", "21":
			return [][]byte{body, body, body}
		case "30", "50":
			held = body
			return nil
		case "35", "55":
			return [][]byte{body, held}
		case "60", "61", "62":
			return [][]byte{bytes.Replace(body, []byte("9007199254740993"), []byte("9007199254740992"), 1)}
		}
		return [][]byte{body}
	})
	const verdict = `(?m)^FAIL: 100 sent, 99 received, 5 missing, 3 corrupted, 4 duplicated, 2 reordered$`
	out := w.exec(1, "test", "--send", send, "--receive", receive, "--count", "100", "--ordered", "--no-duplicates", "--timeout", "1s")
	wantMatch(t, out, verdict, `-10 to \w+-12 \(3 messages\)`, `at \$\.big`)

	command := regexp.MustCompile(`To repeat the verdict:\n  bridgectl (verify .*)\n`).FindStringSubmatch(out)
	if command == nil {
		t.Fatal("no verify command was printed")
	}
	wantMatch(t, w.exec(1, strings.Fields(command[1])...), verdict)
}

func TestAMessageThatTheRecorderRefusedIsNoLoss(t *testing.T) {
	w := testerDir(t)
	send, receive := forwarder(t, func(n string, body []byte) [][]byte {
		if n == "2" {
			body = append(body, bytes.Repeat([]byte(" "), 1000)...)
		}
		return [][]byte{body}
	})
	out := w.exec(2, "test", "--send", send, "--receive", receive+"?max_body=1000", "--count", "3", "--timeout", "1s")
	wantMatch(t, out, `INCONCLUSIVE`, `the recorder refused a message of over 1000 bytes`)
}

func TestForeignTrafficOnABroker(t *testing.T) {
	for name, c := range map[string]struct {
		filter, flag string
		status       int
		want         string
	}{
		"a topic":        {"/out/#", "--ordered", 1, `FAIL: 20 sent, 41 received, 21 untagged(?s:.*)--ignore-untagged`},
		"a shared topic": {"/out/#", "--ignore-untagged", 0, `PASS: 20 sent, 20 received \(and 21 untagged, ignored\)`},
		"a queue":        {"/$share/g/out/#", "--ordered", 2, `not test traffic.*queue of its own`},
	} {
		t.Run(name, func(t *testing.T) {
			w := testerDir(t)
			broker, url := mqttBroker(t)
			send := hook(t, func(body []byte) int {
				if broker.Publish("out/theirs", []byte("an order"), false, 1) != nil || broker.Publish("out/ours", body, false, 1) != nil {
					return http.StatusInternalServerError
				}
				return http.StatusOK
			})
			wantMatch(t, w.exec(c.status, "test", "--send", send, "--receive", url+c.filter, "--count", "20", "--quiet", "20ms", c.flag), c.want)
		})
	}
}

func TestEndsThatMeetDirectly(t *testing.T) {
	for _, scheme := range []string{"sse", "http", "file", "mqtt"} {
		t.Run(scheme, func(t *testing.T) {
			w, url := testerDir(t), scheme+"://"+freeAddress(t)+"/a"
			switch scheme {
			case "file":
				url = "file:a.jsonl?poll=10ms"
			case "mqtt":
				_, url = mqttBroker(t)
				url += "/a"
			}
			send, _, _ := strings.Cut(url, "?")
			out := w.exec(0, "test", "--send", send, "--receive", url, "--count", "50", "--quiet", "20ms", "--ordered", "--header", "a=b", "--subject")
			wantMatch(t, out, `PASS: 50 sent, 50 received`, `says nothing of a bridge`)
			if left, _ := os.ReadDir(strings.TrimPrefix(w.env[0], "TMPDIR=")); len(left) > 0 {
				t.Errorf("a pass left %v behind", left)
			}
		})
	}
}

func TestDeadPathNamesItsCauseAndNoSecret(t *testing.T) {
	w := testerDir(t)
	status := func(status int) string {
		return strings.Replace(hook(t, func([]byte) int { return status }), "//", "//user:hunter2@", 1) + "/?key=hunter2"
	}
	for _, c := range []struct{ send, receive, cause string }{
		{status(http.StatusOK), "file:out", `probes were accepted, and none arrived`},
		{status(http.StatusUnauthorized), "file:out", `probe could not be sent: .*401`},
		{"file:in", "mqtt://user:hunter2@" + freeAddress(t) + "/a", `cannot receive: .*refused`},
		{"mqtt://user:hunter2@" + freeAddress(t) + "/a", "file:out", `cannot send: .*refused`},
		{"nosuch://user:hunter2@host", "file:out", `nosuch://host`},
	} {
		out := w.exec(2, "test", "--send", c.send, "--receive", c.receive, "--timeout", "300ms", "--out", "kept")
		wantMatch(t, out, c.cause)
		if strings.Contains(out, "hunter2") || strings.Contains(out, "missing") {
			t.Errorf("it printed a secret or a loss:\n%s", out)
		}
	}
}

func TestFailedSendsAreInconclusive(t *testing.T) {
	w := testerDir(t)
	broker, url := mqttBroker(t)
	send := hook(t, func(body []byte) int {
		if bytes.Contains(body, []byte(`"n":3,`)) || broker.Publish("out", body, false, 1) != nil {
			return http.StatusBadRequest
		}
		return http.StatusOK
	})
	out := w.exec(2, "test", "--send", send, "--receive", url+"/out", "--count", "5", "--quiet", "20ms")
	wantMatch(t, out, `INCONCLUSIVE: 5 sent \(1 failed`, `with no fault injected.*400`)
}

func TestSendLeavesAWholeDumpAfterCtrlC(t *testing.T) {
	w := testerDir(t)
	hanging, answer := make(chan struct{}), make(chan struct{})
	defer close(answer)
	p := w.spawn("send", "--out", "sent.jsonl", hook(t, func(body []byte) int {
		switch string(messageNumber.FindSubmatch(body)[1]) {
		case "2":
			return http.StatusBadRequest
		case "4":
			close(hanging)
			<-answer
		}
		return http.StatusOK
	}))
	select {
	case <-hanging:
		p.signal(os.Interrupt)
	case <-p.exited.Done():
	}
	wantMatch(t, p.exits(2), `Sent 4 messages: 2 acked, 1 failed, 1 unknown`, `interrupted`)
	wantMatch(t, w.contents("sent.jsonl"), `^.*Z"}\n.*"failed"}\n.*Z"}\n.*"unknown"}\n$`)
}

func TestRecord(t *testing.T) {
	for name, c := range map[string]struct {
		flags     []string
		interrupt bool
	}{
		"expect": {flags: []string{"--expect", "sent.jsonl", "--quiet", "20ms"}},
		"Ctrl-C": {interrupt: true},
	} {
		t.Run(name, func(t *testing.T) {
			w, url := testerDir(t), "http://"+freeAddress(t)+"/a"
			p := w.spawn(append([]string{"record", url, "--out", "received.jsonl"}, c.flags...)...)
			p.awaitLog(`Subscribed`)
			w.exec(0, "send", url, "--count", "30", "--out", "sent.jsonl")
			if c.interrupt {
				p.signal(os.Interrupt)
			}
			wantMatch(t, p.exits(0), `Recorded 30 messages`)
			wantMatch(t, w.exec(0, "verify", "sent.jsonl", "received.jsonl"), `PASS: 30 sent, 30 received`)
		})
	}
}
