//go:build unix

package exec

import (
	"context"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/bridgectl/bridgectl/internal/check"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/transporttest"
)

func build[T transport.End](t *testing.T, newEnd func(*url.URL, transport.Options) (T, error), command string) T {
	t.Helper()
	end, err := newEnd(&url.URL{Scheme: "exec", Opaque: command}, transport.Options{Ephemeral: true})
	check.NoError(t, err)
	return end
}

// fifo returns the quoted path of a new named pipe, and the path itself.
func fifo(t *testing.T) (quoted, path string) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "fifo")
	check.NoError(t, syscall.Mkfifo(path, 0o600))
	return "'" + path + "'", path
}

// failures returns where an end's failure will be.
func failures(e transport.End) <-chan error {
	failed := make(chan error, 1)
	transport.CapabilitiesOf(e).OnFailure(func(err error) { failed <- err })
	return failed
}

func TestConformance(t *testing.T) {
	traits := transporttest.Traits{KeepsOrder: true, NoHeaders: true, Lines: true, Impossible: &transport.Envelope{Payload: []byte("two\nlines")}}
	transporttest.Run(t, traits, func(t *testing.T) transporttest.Channel {
		quoted, path := fifo(t)
		held, err := os.OpenFile(path, os.O_RDWR, 0) // so that it outlasts each command
		check.NoError(t, err)
		t.Cleanup(func() { held.Close() })
		return transporttest.Channel{
			Sender:   func() transport.Sender { return build(t, NewSender, "tee "+quoted) },
			Receiver: func() transport.Receiver { return build(t, NewReceiver, "cat "+quoted) },
		}
	})
}

func TestARouteIsRefused(t *testing.T) {
	_, err := NewSender(&url.URL{Opaque: "cat"}, transport.Options{})
	check.Error(t, err, ErrRoute.Error())
	_, err = NewReceiver(&url.URL{Opaque: "cat"}, transport.Options{})
	check.Error(t, err, ErrRoute.Error())
}

func TestAMissingProgramFailsAtOpen(t *testing.T) {
	s := build(t, NewSender, filepath.Join(t.TempDir(), "absent"))
	check.Error(t, s.Open(t.Context()), "no such file")
	check.NoError(t, s.Close(t.Context()))
}

func TestAnEarlyExitIsAFailureAfterItsLines(t *testing.T) {
	r, in := build(t, NewReceiver, `printf '%s\r\n\n%s' $HOME "a * b"`), new(transporttest.Intake)
	failed := failures(r)
	check.NoError(t, r.Open(t.Context(), in))
	check.Error(t, <-failed, "exec:printf ended early, with exit status 0")
	check.Equal(t, "the first line", string(in.Next(t).Payload), "$HOME")
	check.Equal(t, "the second", string(in.Next(t).Payload), "a * b")
	check.Error(t, r.Close(t.Context()), "ended early")
}

func TestASendAfterAnExitFails(t *testing.T) {
	s := build(t, NewSender, `sh -c 'echo no such host >&2; exit 3' secret`)
	failed := failures(s)
	check.NoError(t, s.Open(t.Context()))
	const want = "exec:sh ended early, with exit status 3; its last line was: no such host"
	check.Equal(t, "the failure", (<-failed).Error(), want)
	check.Error(t, transport.Send(t.Context(), s, transport.Envelope{Payload: []byte("a")}), want)
	check.Error(t, s.Close(t.Context()), want)
}

func TestABadStatusAtTheEndIsAFailure(t *testing.T) {
	s := build(t, NewSender, `sh -c 'cat; exit 4'`)
	check.NoError(t, s.Open(t.Context()))
	check.NoError(t, transport.Send(t.Context(), s, transport.Envelope{Payload: []byte("a")}))
	check.Error(t, s.Close(t.Context()), "ended with exit status 4")

	r, in := build(t, NewReceiver, `sh -c 'trap "exit 5" TERM; echo ready; while :; do :; done'`), new(transporttest.Intake)
	check.NoError(t, r.Open(t.Context(), in))
	in.Next(t)
	check.Error(t, r.Close(t.Context()), "ended with exit status 5")
}

func TestUnreadInputIsAFailure(t *testing.T) {
	quoted, path := fifo(t)
	s := build(t, NewSender, "cat "+quoted) // it exits once the pipe has been opened and closed
	check.NoError(t, s.Open(t.Context()))
	check.NoError(t, transport.Send(t.Context(), s, transport.Envelope{Payload: []byte("abc")}))
	err := s.stop(t.Context(), func(*process) { check.NoError(t, os.WriteFile(path, nil, 0)) })
	check.Error(t, err, "4 bytes of its input unread")
}

func TestACommandThatStopsReadingIsKilled(t *testing.T) {
	quoted, path := fifo(t)
	s := build(t, NewSender, `sh -c 'head -c 1 > "$0"; cat "$0"' `+quoted)
	check.NoError(t, s.Open(t.Context()))
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		defer cancel()
		f, err := os.Open(path)
		if err != nil {
			t.Error(err)
			return
		}
		defer f.Close()
		_, _ = f.Read(make([]byte, 1)) // the write has begun
	}()
	check.Error(t, transport.Send(ctx, s, transport.Envelope{Payload: []byte(strings.Repeat("x", 4<<20))}), "stopped reading")
	check.Error(t, s.Close(t.Context()), "killed")
}

func TestNoProcessIsLeftBehind(t *testing.T) {
	// The child ignores SIGTERM, and holds a named pipe open for as long as it lives.
	const stubborn = `(trap "" TERM; exec 3> "$0"; echo ready; while :; do :; done) &`
	for name, c := range map[string]struct{ script, failure string }{
		"a command that obeys": {stubborn + " wait", ""},
		"one that does not":    {`trap "" TERM; ` + stubborn + " wait", "did not end in time"},
	} {
		t.Run(name, func(t *testing.T) {
			quoted, path := fifo(t)
			r, in := build(t, NewReceiver, "sh -c '"+c.script+"' "+quoted), new(transporttest.Intake)
			check.NoError(t, r.Open(t.Context(), in))
			held, err := os.Open(path)
			check.NoError(t, err)
			defer held.Close()
			in.Next(t)

			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			if c.failure == "" {
				check.NoError(t, r.Close(ctx))
			} else {
				cancel()
				check.Error(t, r.Close(ctx), c.failure)
			}
			_, err = io.ReadAll(held)
			check.NoError(t, err)
		})
	}
}

func TestAFailedStartShowsNoSecret(t *testing.T) {
	for _, command := range []string{"PASSWORD=hush pub", "'pub -P hush'", "'./pub -P hush'"} {
		err := build(t, NewSender, command).Open(t.Context())
		check.Error(t, err, "cannot start")
		check.Equal(t, "the secret shows", strings.Contains(err.Error(), "hush"), false)
	}
}

func TestHalfALineAtTheEndIsAFailure(t *testing.T) {
	r, in := build(t, NewReceiver, `sh -c 'printf "whole\nha"; while :; do :; done'`), new(transporttest.Intake)
	check.NoError(t, r.Open(t.Context(), in))
	in.Next(t)
	r.Capabilities().Drain(t.Context())
	check.Error(t, r.Close(t.Context()), "in the middle of a line")
}
