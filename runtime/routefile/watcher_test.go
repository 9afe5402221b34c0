package routefile

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	goruntime "runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/bridgectl/bridgectl/clock"
	"github.com/bridgectl/bridgectl/clock/clocktest"
	"github.com/bridgectl/bridgectl/runtime"
	"github.com/bridgectl/bridgectl/transport"
)

// A watched is a running route file. Its watcher's time moves only while the test waits for it.
type watched struct {
	*testing.T
	*Watcher
	dir   string
	clock *clocktest.Fake
	log   logLines
}

type logLines chan string

func (l logLines) Write(line []byte) (int, error) {
	if strings.Contains(string(line), "reloaded") {
		l <- string(line)
	}
	return len(line), nil
}

// routes has a route for each ID, whose last line is its only step.
func routes(ids ...string) string {
	var text strings.Builder
	for _, id := range ids {
		fmt.Fprintf(&text, "- id: %s\n  from: http://:0/in\n  to: sse://:0/out\n  steps: {delay: 10ms}\n", id)
	}
	return "routes:\n" + text.String()
}

// watchRoutes runs the routes a and b. With a link, routes.yaml leads through ..data, as in Kubernetes.
func watchRoutes(t *testing.T, link bool) *watched {
	w := &watched{T: t, dir: t.TempDir(), clock: clocktest.NewFake(), log: make(logLines, 16)}
	if link {
		w.mount("v1", routes("a", "b"))
		w.must(os.Symlink("..data/routes.yaml", w.in("routes.yaml")))
	} else {
		w.write("routes.yaml", routes("a", "b"))
	}
	opts := transport.Options{Clock: w.clock, Logger: slog.New(slog.NewTextHandler(w.log, nil))}
	f, err := Load(w.in("routes.yaml"), opts)
	w.must(err)
	rt, err := runtime.New(runtime.Config{Logger: opts.Logger}, f.Routes...)
	w.must(err)
	w.must(rt.Start(t.Context()))
	w.Watcher = NewWatcher(w.in("routes.yaml"), f, rt, opts)
	var running sync.WaitGroup
	running.Go(func() { w.Watcher.Run(t.Context(), t.Context()) })
	t.Cleanup(func() {
		running.Wait()
		w.must(rt.Stop(t.Context()))
	})
	<-w.Started()
	return w
}

func (w *watched) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *watched) in(name string) string { return filepath.Join(w.dir, name) }

func (w *watched) write(name, text string) { w.must(os.WriteFile(w.in(name), []byte(text), 0o600)) }

func (w *watched) rename(text string) {
	w.write("new", text)
	w.must(os.Rename(w.in("new"), w.path))
}

func (w *watched) mount(version, text string) {
	w.must(os.Mkdir(w.in(version), 0o700))
	w.write(version+"/routes.yaml", text)
	w.must(os.Symlink(version, w.in("..data_tmp")))
	w.must(os.Rename(w.in("..data_tmp"), w.in("..data")))
}

// within lets the watcher wait for up to d, and returns its verdict if it comes to one.
func (w *watched) within(d time.Duration) string {
	w.Helper()
	ctx, cancel := clock.Real{}.WithTimeout(w.Context(), time.Minute)
	defer cancel()
	for ; ; d -= w.Settle {
		waiting := make(chan error, 1)
		go func() { waiting <- w.clock.WaitForTimers(ctx, 2) }() // the poll is the other
		select {
		case verdict := <-w.log:
			return verdict
		case err := <-waiting:
			w.must(err)
		}
		if d <= 0 {
			return ""
		}
		w.clock.Advance(w.Settle)
	}
}

func (w *watched) says(d time.Duration, want string) {
	w.Helper()
	if verdict := w.within(d); !strings.Contains(verdict, want) {
		w.Fatalf("the watcher says %q, want %q", verdict, want)
	}
}

func (w *watched) runner(id string) *runtime.RouteRunner {
	w.Helper()
	r, err := w.rt.Route(id)
	w.must(err)
	if h := r.Health(w.Context()); h.State != runtime.RouteRunning {
		w.Fatalf("the route %s is %s", id, h.State)
	}
	return r
}

func TestOnlyChangedRoutesRestart(t *testing.T) {
	changed := "# a comment\n" + strings.Replace(routes("b", "a", "c"), "10ms", "20ms", 1)
	for name, c := range map[string]struct {
		link bool
		save func(w *watched)
	}{
		"in place":     {false, func(w *watched) { w.write("routes.yaml", changed) }},
		"rename":       {false, func(w *watched) { w.rename(changed) }},
		"swapped link": {true, func(w *watched) { w.mount("v2", changed) }},
		"poll alone": {true, func(w *watched) {
			w.write("v1/routes.yaml", changed) // in a folder that is not watched
			w.clock.Advance(w.Poll)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			w := watchRoutes(t, c.link)
			a, b := w.runner("a"), w.runner("b")
			never, next := w.LastApplied()
			c.save(w)
			w.says(time.Second, "msg=reloaded changed=2 removed=0")
			<-next
			if at, _ := w.LastApplied(); !never.IsZero() || !at.Equal(w.clock.Now()) {
				t.Errorf("LastApplied went from %v to %v", never, at)
			}
			w.runner("c")
			if w.runner("a") != a || w.runner("b") == b {
				t.Error("want b restarted, and not a")
			}
		})
	}
}

func TestTheOldRoutesOutliveABadFile(t *testing.T) {
	taken, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer taken.Close()
	for want, spoil := range map[string]func(w *watched){
		"routes.yaml:10: unknown key": func(w *watched) { w.write("routes.yaml", routes("a", "b")+"typo: 1\n") },
		"yaml: line":                  func(w *watched) { w.rename("routes: [\n") },
		"there are no routes":         func(w *watched) { w.write("routes.yaml", "") },
		"no such file":                func(w *watched) { w.must(os.Remove(w.path)) },
		"in the middle of a line":     func(w *watched) { w.write("routes.yaml", strings.Split(routes("a"), "/out")[0]) },
		"address already in use":      func(w *watched) { w.rename(strings.Replace(routes("a", "b"), ":0", taken.Addr().String(), 1)) },
	} {
		t.Run(want, func(t *testing.T) {
			w := watchRoutes(t, false)
			a, b := w.runner("a"), w.runner("b")
			spoil(w)
			w.says(time.Second, want)
			if at, _ := w.LastApplied(); !at.IsZero() || w.runner("a") != a || w.runner("b") != b {
				t.Error("the routes have changed")
			}
			w.rename(routes("a", "b", "c"))
			w.says(time.Second, "changed=1 removed=0")
		})
	}
}

// pausedWrite writes a text in place up to the last cutAt, and returns what writes the rest.
func (w *watched) pausedWrite(text, cutAt string) (finish func()) {
	cut := strings.LastIndex(text, cutAt)
	f, err := os.Create(w.path)
	w.must(err)
	_, err = f.WriteString(text[:cut])
	w.must(err)
	return func() {
		_, err = f.WriteString(text[cut:])
		w.must(errors.Join(err, f.Close()))
	}
}

func (w *watched) saysNothing(d time.Duration) {
	w.Helper()
	if verdict := w.within(d); verdict != "" {
		w.Fatal(verdict)
	}
}

func TestAValidStartOfAFileIsNotApplied(t *testing.T) {
	whole := strings.Replace(routes("a", "b"), "10ms", "20ms", 1)
	for name, cutAt := range map[string]string{"a route is missing": "- id: b", "a step is missing": "  steps"} {
		t.Run(name, func(t *testing.T) {
			w := watchRoutes(t, false)
			finish := w.pausedWrite(whole, cutAt)
			w.saysNothing(w.Doubt / 2)
			finish()
			w.says(time.Second, "changed=1 removed=0")
		})
	}
}

func TestAWriteInPlaceIsAppliedOnceItsWriterHasClosedTheFile(t *testing.T) {
	if goruntime.GOOS != "linux" {
		t.Skip("only Linux tells")
	}
	for name, link := range map[string]bool{"file": false, "link": true} {
		t.Run(name, func(t *testing.T) {
			w := watchRoutes(t, link)
			finish := w.pausedWrite(routes("a", "b", "c", "d"), "- id: d")
			w.clock.Advance(w.Poll)
			w.saysNothing(2 * w.Doubt)
			finish()
			w.says(time.Second, "changed=2 removed=0")

			w.write("routes.yaml", routes("a"))
			w.clock.Advance(w.Poll)
			w.says(time.Second, "changed=0 removed=3")
		})
	}
}

func TestRemovingARoute(t *testing.T) {
	w := watchRoutes(t, false)
	w.write("routes.yaml", routes("a", "c"))
	w.says(2*w.Doubt, "changed=1 removed=1")
	w.rename(routes("a"))
	w.says(time.Second, "changed=0 removed=1") // a rename leaves no doubt
}
