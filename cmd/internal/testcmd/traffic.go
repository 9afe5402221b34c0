package testcmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/bridgectl/bridgectl/bridgetest/ends"
	"github.com/bridgectl/bridgectl/bridgetest/traffic"
	"github.com/bridgectl/bridgectl/transport/driver"
	"github.com/bridgectl/bridgectl/transport/open"
)

// trafficFlags say what to send.
type trafficFlags struct {
	traffic.Traffic
	from string
}

const (
	defaultCount = 1000
	maxSize      = 16 << 20
)

func (t *trafficFlags) register(cmd *cobra.Command) {
	f := cmd.Flags()
	f.Func("count", "send `N` messages (default 1000, or each one of --from)", func(text string) (err error) {
		t.Count, err = parseCount(text)
		return err
	})
	f.Func("rate", "send at most `N` messages a second", func(text string) (err error) {
		if t.Rate, err = strconv.ParseFloat(strings.TrimSuffix(text, "/s"), 64); err != nil || !(t.Rate >= 0.001) || math.IsInf(t.Rate, 0) {
			return errors.New("want a number of messages a second, such as 500")
		}
		return nil
	})
	f.Func("size", "pad each payload to this `SIZE`, such as 256 or 64KiB", func(text string) error {
		n, err := humanize.ParseBytes(text)
		if t.Size = int(n); err != nil || n < traffic.MinSize || n > maxSize {
			return errors.New("want a size such as 64KiB, from 64 bytes to 16MiB")
		}
		return nil
	})
	f.StringVar(&t.from, "from", "", "tag and send the messages of this `DUMP`, or - for standard input, in place of made-up ones")
	f.StringVar(&t.Subject, "set-subject", "", "the `SUBJECT` of messages that have none (default: the URL's path)")
}

func parseCount(text string) (int, error) {
	n, err := strconv.Atoi(strings.NewReplacer(",", "", "_", "").Replace(text))
	if err != nil || n < 1 {
		return 0, errors.New("want a whole number above zero")
	}
	return n, nil
}

// addHeader reads NAME=VALUE, or NAME: VALUE as curl takes it, and returns the name.
func (t *trafficFlags) addHeader(text string) (name string, hasValue bool) {
	i := strings.IndexAny(text, "=:")
	if i < 1 {
		return text, false
	}
	if t.Headers == nil {
		t.Headers = map[string]string{}
	}
	name, value := text[:i], text[i+1:]
	if text[i] == ':' {
		value = strings.TrimPrefix(value, " ")
	}
	t.Headers[name] = value
	return name, true
}

// sending completes the flags, and makes the sender. Call close afterwards.
func (t *trafficFlags) sending(ctx context.Context, cmd *cobra.Command, url string, patience ends.Patience) (s traffic.Sending, err error) {
	if t.from != "" && t.Size > 0 {
		return s, errors.New("--size pads made-up payloads, so it does not go with --from")
	}
	if s.To, err = open.Sender(url, transports(cmd)); err != nil {
		return s, fmt.Errorf("%s: %w", driver.Redact(url), err)
	}
	if t.from != "" {
		if err := t.readFrom(ctx); err != nil {
			return s, err
		}
	}
	s.Patience, s.Traffic = patience, t.Traffic
	s.Count = cmp.Or(s.Count, defaultCount)
	if u, err := driver.ParseURL(url); err == nil && s.Subject == "" {
		if s.Subject = strings.TrimPrefix(u.Path, "/"); s.Subject == "" {
			s.Subject = "bridgectl/test"
		}
	}
	return s, nil
}

// readFrom can be interrupted, even while it waits for a pipe.
func (t *trafficFlags) readFrom(ctx context.Context) error {
	var replay *traffic.Replay
	done := make(chan error, 1)
	go func() {
		var err error
		replay, err = readReplay(t.from, t.Count)
		done <- err
	}()
	select {
	case err := <-done:
		if err == nil {
			t.From, t.Count = replay, cmp.Or(t.Count, replay.Len)
		}
		return err
	case <-ctx.Done():
		return plainly(ctx.Err())
	}
}

func readReplay(path string, limit int) (*traffic.Replay, error) {
	if path == "-" {
		return traffic.NewReplay("stdin", os.Stdin, limit)
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return traffic.NewReplay(path, f, limit)
}

func (t *trafficFlags) close() {
	if t.From != nil {
		t.From.Close()
	}
}
