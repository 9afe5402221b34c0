package file_test

import (
	"context"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/file"
	"github.com/bridgectl/bridgectl/transport/transporttest"
)

// A rig is a file that need not exist yet, with the last receiver that was opened on it.
type rig struct {
	*testing.T
	path     string
	opts     transport.Options
	intake   *transporttest.Intake
	receiver *file.Receiver
}

func newRig(t *testing.T) *rig {
	return &rig{T: t, path: filepath.Join(t.TempDir(), "in.jsonl"), opts: transport.Options{Logger: slog.New(slog.DiscardHandler)}}
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) newSender() *file.Sender {
	s, err := file.NewSender(&url.URL{Path: r.path}, r.opts)
	r.must(err)
	return s
}

func (r *rig) newReceiver() *file.Receiver {
	receiver, err := file.NewReceiver(&url.URL{Path: r.path}, r.opts)
	r.must(err)
	return receiver
}

func (r *rig) openWith(intake transport.Intake) {
	r.Helper()
	receiver := r.newReceiver()
	r.must(receiver.Open(r.Context(), intake))
	r.Cleanup(func() { r.must(receiver.Close(r.Context())) })
	r.receiver = receiver
}

func (r *rig) open() {
	r.Helper()
	r.intake = new(transporttest.Intake)
	r.openWith(r.intake)
}

func (r *rig) close() { r.must(r.receiver.Close(r.Context())) }

func (r *rig) write(text string) { r.must(os.WriteFile(r.path, []byte(text), 0o600)) }

func (r *rig) add(text string) {
	f, err := os.OpenFile(r.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	r.must(err)
	defer f.Close()
	_, err = f.WriteString(text)
	r.must(err)
}

// expect acknowledges the next messages. An unreadable line counts as "!" and its text.
func (r *rig) expect(ids ...string) {
	r.Helper()
	for _, want := range ids {
		d := r.intake.Next(r)
		if d.Err != nil {
			d.ID = "!" + string(d.Payload)
		}
		if d.ID != want {
			r.Fatalf("got %q, want %q", d.ID, want)
		}
		d.Ack()
	}
}

func lines(ids ...string) string {
	var text strings.Builder
	for _, id := range ids {
		fmt.Fprintf(&text, "{\"id\":%q,\"payload\":\"x\"}\n", id)
	}
	return text.String()
}

func TestConformance(t *testing.T) {
	traits := transporttest.Traits{KeepsSubject: true, KeepsOrder: true, Redelivers: true, KeepsWhileClosed: true, LargePayload: 1 << 20}
	transporttest.Run(t, traits, func(t *testing.T) transporttest.Channel {
		r := newRig(t)
		return transporttest.Channel{
			Sender:   func() transport.Sender { return r.newSender() },
			Receiver: func() transport.Receiver { return r.newReceiver() },
		}
	})
}

// A gatedIntake holds its receiver up after each delivery, until it is closed.
type gatedIntake struct {
	*transporttest.Intake
	gate context.Context
}

func (in gatedIntake) Deliver(ctx context.Context, d transport.Delivery) error {
	err := in.Intake.Deliver(ctx, d)
	<-in.gate.Done()
	return err
}

// openBehind opens a receiver that stalls after its first message, until release.
func (r *rig) openBehind() (release func()) {
	gate, release := context.WithCancel(r.Context())
	r.intake = new(transporttest.Intake)
	r.openWith(gatedIntake{r.intake, gate})
	return release
}

func TestFollowing(t *testing.T) {
	long := strings.Repeat("l", 5000)
	for name, test := range map[string]func(r *rig){
		"a file that appears": func(r *rig) {
			r.open()
			r.add(lines("a"))
			r.expect("a")
		},
		"each route resumes from its own offset": func(r *rig) {
			r.add(lines(long, "b", "c"))
			r.open()
			r.expect(long, "b")
			r.close()
			r.open()
			r.expect("c")
			r.opts.Route = "other"
			r.open()
			r.expect(long)
		},
		"replaced while closed": func(r *rig) {
			r.add(lines("a"))
			r.open()
			r.expect("a")
			r.close()
			r.write(lines("b", "c"))
			r.open()
			r.expect("b", "c")
		},
		"rotated": func(r *rig) {
			r.add(lines("a"))
			r.open()
			r.expect("a")
			r.add(lines("b") + `{"id":"cut`)
			r.must(os.Rename(r.path, r.path+".1"))
			r.add(lines("a", "c"))
			r.expect("b", `!{"id":"cut`, "a", "c")
		},
		"truncated": func(r *rig) {
			r.add(lines(long, "b"))
			r.open()
			r.expect(long, "b")
			r.write(lines("c"))
			r.expect("c")
		},
		"written anew while the route is busy": func(r *rig) {
			r.add(lines("a", "b"))
			release := r.openBehind()
			r.expect("a")
			r.write(lines("c", "d"))
			release()
			r.expect("b", "c", "d")
		},
		"a half-written line": func(r *rig) {
			r.add(lines("a") + lines("b")[:12])
			r.open()
			r.expect("a")
			r.add(lines("b")[12:])
			r.expect("b")
		},
		"ordinary JSON Lines": func(r *rig) {
			r.add("[1]\n{\"order\":3}\n12")
			r.open()
			for _, want := range []string{"[1]", `{"order":3}`, "1234"} {
				if want == "1234" {
					r.add("34\n")
				}
				if d := r.intake.Next(r); d.Err != nil || string(d.Payload) != want {
					r.Fatalf("got %q, %v; want %s", d.Payload, d.Err, want)
				}
			}
		},
		"a target ends a line that was cut short": func(r *rig) {
			r.add(`{"id":"cut`)
			r.must(transport.Send(r.Context(), r.newSender(), transport.Envelope{ID: "a"}))
			r.open()
			r.expect(`!{"id":"cut`, "a")
		},
		"as an editor saves it": func(r *rig) {
			r.add("\uFEFF" + strings.TrimSpace(strings.ReplaceAll(lines("a", "b"), "\n", "\r\n\r\n")))
			r.open()
			r.expect("a", "b")
			r.add("\r\n" + lines("c"))
			r.expect("c")
		},
		"ephemeral": func(r *rig) {
			r.opts.Ephemeral = true
			r.add(lines("old") + lines(long)[:4500])
			r.open()
			r.add(lines(long)[4500:] + lines("new"))
			r.expect(long, "new")
			r.close()
			if left, _ := os.ReadDir(filepath.Dir(r.path)); len(left) != 1 {
				r.Errorf("the folder has %v", left)
			}
		},
	} {
		t.Run(name, func(t *testing.T) { test(newRig(t)) })
	}
}

func TestRefusedSources(t *testing.T) {
	for _, c := range []struct {
		want    string
		prepare func(r *rig)
	}{
		{"not JSON Lines", func(r *rig) { r.write("id,payload\n") }},
		{"not JSON Lines", func(r *rig) { r.write("{\n  \"id\": \"a\"\n}\n") }},
		{"not JSON Lines", func(r *rig) { r.write("{\x00\"\x00") }},
		{"not a regular file", func(r *rig) { r.must(os.Mkdir(r.path, 0o700)) }},
		{"holds no offset", func(r *rig) { r.must(os.WriteFile(r.path+".bridgectl.offset", []byte("?"), 0o600)) }},
		{"cannot keep the offset", func(r *rig) { r.path += "/in.jsonl"; r.must(os.Symlink("nowhere", filepath.Dir(r.path))) }},
	} {
		r := newRig(t)
		c.prepare(r)
		if err := r.newReceiver().Open(t.Context(), new(transporttest.Intake)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("Open = %v, want %q", err, c.want)
		}
	}
}

func TestFeeds(t *testing.T) {
	r, other := newRig(t), newRig(t)
	sender := r.newSender()
	if sender.Capabilities().Address.Feeds(r.newReceiver().Capabilities().Address) == nil || sender.Capabilities().Address.Feeds(other.newReceiver().Capabilities().Address) != nil {
		t.Error("want a file to feed itself and no other")
	}
	r.write("")
	r.must(os.Symlink(r.path, other.path))
	if sender.Capabilities().Address.Feeds(other.newReceiver().Capabilities().Address) == nil {
		t.Error("want a file to feed a link to it")
	}
}

func TestFormerRoutesOffsetIsUsedOnlyIfTheRouteHasNone(t *testing.T) {
	r := newRig(t)
	for _, step := range []struct{ route, former, append, want string }{
		{"old", "", "1", "1"},
		{"new", "old", "2", "2"},
		{"own", "none", "3", "1"},
		{"own", "old", "4", "2"},
	} {
		r.must(transport.Send(t.Context(), r.newSender(), transport.Envelope{ID: step.append}))
		r.opts.Route, r.opts.FormerRoute = step.route, step.former
		r.open()
		d := r.intake.Next(t)
		d.Ack()
		r.must(r.receiver.Close(t.Context()))
		if d.ID != step.want {
			t.Errorf("%+v began with %s", step, d.ID)
		}
	}
}
