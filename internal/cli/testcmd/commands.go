// Package testcmd holds the commands that test a bridge from outside.
package testcmd

import (
	"errors"
	"fmt"
	"log/slog"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/bridgectl/bridgectl/clock"
	"github.com/bridgectl/bridgectl/internal/bridgetest"
	"github.com/bridgectl/bridgectl/internal/cli/app"
	"github.com/bridgectl/bridgectl/transport/driver"
	"github.com/bridgectl/bridgectl/transport/open"
)

// Commands returns send, record and test.
func Commands() []*cobra.Command { return []*cobra.Command{newSend(), newRecord(), newTest()} }

func defaultPatience() bridgetest.Patience {
	return bridgetest.Patience{Clock: clock.Real{}, Timeout: 10 * time.Second, Quiet: time.Second}
}

// transports are the options of a tester's ends, which log only what goes wrong.
func transports(cmd *cobra.Command) open.Options {
	log := slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), &slog.HandlerOptions{Level: slog.LevelWarn}))
	return open.Options{Logger: log, Ephemeral: true}
}

// traffic holds the flags that say what to send.
type traffic struct{ bridgetest.Traffic }

const (
	defaultCount = 1000
	maxSize      = 16 << 20
)

func (t *traffic) register(cmd *cobra.Command) {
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
		if t.Size = int(n); err != nil || n == 0 || n > maxSize {
			return errors.New("want a size such as 64KiB, up to 16MiB")
		}
		return nil
	})
	f.StringVar(&t.From, "from", "", "tag and send the messages of this `DUMP`, in place of made-up ones")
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
func (t *traffic) addHeader(text string) (name string, hasValue bool) {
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

// sending completes the flags, and makes the sender.
func (t *traffic) sending(cmd *cobra.Command, url string, patience bridgetest.Patience) (s bridgetest.Sending, err error) {
	if t.From != "" && t.Size > 0 {
		return s, errors.New("--size pads made-up payloads, so it does not go with --from")
	}
	if s.To, err = open.Sender(url, transports(cmd)); err != nil {
		return s, fmt.Errorf("%s: %w", driver.Redact(url), err)
	}
	s.Patience, s.Traffic = patience, t.Traffic
	if s.Count == 0 && s.From == "" {
		s.Count = defaultCount
	}
	if u, err := driver.ParseURL(url); err == nil && s.Subject == "" {
		if s.Subject = strings.TrimPrefix(u.Path, "/"); s.Subject == "" {
			s.Subject = "bridgectl/test"
		}
	}
	return s, nil
}

func durationFlag(cmd *cobra.Command, d *time.Duration, name, usage string) {
	cmd.Flags().Var((*app.Duration)(d), name, usage)
}
