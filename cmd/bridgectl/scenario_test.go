//go:build unix

package main

import (
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"testing"
)

func (w workdir) scenario(text string, flags ...string) *process {
	w.t.Helper()
	noError(w.t, os.WriteFile(w.path("s.yaml"), []byte(text), 0o600))
	return w.spawn(append([]string{"test", "s.yaml"}, flags...)...)
}

// bridged lacks only the bridge's readiness, and the faults.
const bridged = `
ports: [in, monitor, link, out, spare]
send: http://127.0.0.1:${in}/a
receive: http://127.0.0.1:${out}/a
count: 300
quiet: 20ms
links:
  - {name: uplink, listen: "${link}", to: "${out}"}
  - {name: spare, listen: "${spare}", to: "${out}"}
processes:
  - name: bridge
    run: bridgectl run --from http://:${in}/a --to http://127.0.0.1:${link}/a --monitor ${monitor} --store ${work}/bridge.db
    ready:
      `

func TestEachFaultAndReadiness(t *testing.T) {
	const byOutput = "output: msg=ready"
	for _, c := range []struct {
		name, ready, fault string
		starts             int
	}{
		{"stop bridge", `http: http://127.0.0.1:${monitor}/api/v1/monitor/ready`, "stop: bridge, until: 25", 2},
		{"kill bridge", "port: ${in}", "kill: bridge, until: 25", 2},
		{"freeze bridge", byOutput, "freeze: bridge, for: 50ms", 1},
		{"cut uplink", byOutput, "cut: uplink", 1},
		{"stall uplink", byOutput, "stall: uplink, for: 50ms", 1},
		{"run sh", byOutput, `run: [sh, -c, "echo ran"]`, 1},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := testerDir(t)
			out := w.scenario(bridged+c.ready+"\nfaults: [{after: 20 sent, "+c.fault+"}]", "--out", "kept").exits(0)
			wantMatch(t, out, `PASS: 300 sent`, c.name+` after 20 sent, for \S+; `)
			if got := strings.Count(w.contents("kept/bridge.log"), "monitor listening"); got != c.starts {
				t.Errorf("the bridge started %d times, want %d", got, c.starts)
			}
		})
	}
}

func TestBreakingAnUnusedLinkIsNoPass(t *testing.T) {
	out := testerDir(t).scenario(bridged+"output: msg=ready\nfaults: [{after: 5, cut: spare}]", "--count", "10").exits(2)
	wantMatch(t, out, `INCONCLUSIVE: \d+ sent`, `nothing ever connected through the link spare`)
}

func TestABridgeMayNeedTheTestersEndsToBeReady(t *testing.T) {
	wantMatch(t, testerDir(t).scenario(`
ports: [in, out]
send: sse://127.0.0.1:${in}/a
receive: http://127.0.0.1:${out}/a
count: 10
quiet: 20ms
processes:
  - name: bridge
    run: bridgectl run --from sse://127.0.0.1:${in}/a --to http://127.0.0.1:${out}/a --monitor :0 --store ${work}/bridge.db
    ready: {output: msg=ready}
`).exits(0), `PASS: 10 sent, 10 received`)
}

func TestFaultsInEachReport(t *testing.T) {
	const line = `run true after 10 sent, for \S+; 0 in flight; recovered in [^;]+; 3 missing; 1 duplicated`
	for format, patterns := range map[string][]string{
		"text":  {`1 fault\n  ` + line},
		"junit": {line},
		"html":  {`Injected faults`, line, `class="band[^>]*><span[^>]*>1\. run true<`, `<dt>scenario</dt>`, `<dt>sent to</dt><dd><code>http://127`},
		"json":  {`"faults":\[{"name":"run true","sent_before":10,"in_flight":0,"sent_by_end":13,"duration_seconds":[^,]+,"recovery_seconds":[^,]+,"missing":3,"duplicated":1}\]`},
	} {
		t.Run(format, func(t *testing.T) {
			w := testerDir(t)
			send, receive := forwarder(t, func(n string, body []byte) [][]byte {
				switch n {
				case "11", "12", "13":
					return nil
				case "14":
					return [][]byte{body, body}
				}
				return [][]byte{body}
			})
			text := fmt.Sprintf("send: %s\nreceive: %s\ncount: 20\ntimeout: 1s\nfaults: [{after: 10 received, until: 13, run: 'true'}]", send, receive)
			wantMatch(t, w.scenario(text, "--format", format).exits(1), patterns...)
		})
	}
}

const looped = "send: file:a\nreceive: file:a\nquiet: 20ms\n"

func TestAProcessThatIsNotReadyLeavesItsLog(t *testing.T) {
	for script, cause := range map[string]string{
		"echo bad ${TOKEN}; exit 3":                 `p ended by itself, with exit status 3; its last line was: bad \$\{TOKEN}`,
		"echo bad ${TOKEN}; exec tail -f /dev/null": `p was not ready after 1s: it did not print "up"`,
	} {
		t.Run(script, func(t *testing.T) {
			w := testerDir(t, "TOKEN=hunter2")
			p := w.scenario(looped + `processes: [{name: p, run: [sh, -c, "` + script + `"], ready: {output: up}, timeout: 1s}]`)
			wantMatch(t, p.exits(2), cause)
			log, err := os.ReadFile(p.awaitLog(`logs are in (.*)`) + "/p.log")
			noError(t, err)
			wantMatch(t, string(log), `^bad hunter2\n$`)
		})
	}
}

// Whoever holds a named pipe open is alive, so its end shows that the whole family has gone.
func TestASignalLeavesNoProcessBehind(t *testing.T) {
	const (
		family = `[sh, -c, "tail -f /dev/null > alive & wait"]`
		server = "processes: [{name: p, run: " + family
	)
	// Under nohup, a child would ignore SIGHUP too. It does not inherit a handler.
	hangUps := make(chan os.Signal, 1)
	signal.Notify(hangUps, syscall.SIGHUP)
	defer signal.Stop(hangUps)
	for name, c := range map[string]struct {
		scenario, want string
		signal         os.Signal
	}{
		"starting":   {looped + server + ", ready: {output: never}}]", `interrupted`, os.Interrupt},
		"probing":    {"send: file:a\nreceive: file:b\n" + server + "}]", `interrupted`, syscall.SIGHUP},
		"in a fault": {looped + "faults: [{after: 5 received, run: " + family + "}]", `INCONCLUSIVE: 5 sent(?s:.*)the run was interrupted`, syscall.SIGTERM},
	} {
		t.Run(name, func(t *testing.T) {
			w := testerDir(t)
			noError(t, syscall.Mkfifo(w.path("alive"), 0o600))
			p := w.scenario(c.scenario)
			alive, err := os.Open(w.path("alive"))
			noError(t, err)
			defer alive.Close()
			p.signal(c.signal)
			wantMatch(t, p.exits(2), c.want)
			_, err = io.ReadAll(alive)
			noError(t, err)
		})
	}
}

func TestFromAPipe(t *testing.T) {
	w := testerDir(t)
	noError(t, syscall.Mkfifo(w.path("pipe"), 0o600))
	start := func() (*process, *os.File) {
		p := w.scenario(looped + "from: pipe\ncount: 5")
		pipe, err := os.OpenFile(w.path("pipe"), os.O_WRONLY, 0)
		noError(t, err)
		return p, pipe
	}
	p, pipe := start()
	_, err := pipe.WriteString("{\"order\":1}\n{\"order\":2}\n")
	noError(t, err)
	noError(t, pipe.Close())
	wantMatch(t, p.exits(0), `PASS: 5 sent, 5 received`)

	p, pipe = start()
	defer pipe.Close()
	p.signal(os.Interrupt)
	wantMatch(t, p.exits(2), `interrupted`)
}
