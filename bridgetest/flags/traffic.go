package flags

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/bridgectl/bridgectl/bridgetest/ends"
	"github.com/bridgectl/bridgectl/bridgetest/traffic"
	"github.com/bridgectl/bridgectl/internal/flagvalue"
	"github.com/bridgectl/bridgectl/internal/unit"
	"github.com/bridgectl/bridgectl/internal/urltext"
	"github.com/bridgectl/bridgectl/testcontent/dump"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/open"
)

// Traffic says what to send.
type Traffic struct {
	traffic.Traffic
	RateGiven  bool
	KeysGiven  bool
	kind       string
	from       string
	fromFormat dump.Format
}

const (
	defaultCount = 1000
	defaultKeys  = 16
	maxSize      = 16 << 20
)

// Register defines the flags.
func (t *Traffic) Register(f *pflag.FlagSet) {
	f.Func("count", "send `N` messages (default 1000, or each one of --from)", func(text string) (err error) {
		t.Count, err = ParseCount(text)
		return err
	})
	f.Func("rate", "send at most `N` messages a second, or max for no limit", func(text string) (err error) {
		t.RateGiven = true
		t.Rate, err = parseRate(text)
		return err
	})
	f.Func("size", "pad each payload to this `SIZE`, such as 256 or 64KiB", func(text string) error {
		n, ok := unit.Size(text, traffic.MinSize, maxSize)
		if !ok {
			return errors.New("want a size such as 64KiB, from 64 bytes to 16MiB")
		}
		t.Size = n
		return nil
	})
	f.Func("keys", "give messages to Kafka `N` keys in turn, or 0 for none (default 16)", func(text string) error {
		n, ok := unit.Count(text, 0, unit.Unbounded)
		if !ok {
			return errors.New("want a whole number, or 0")
		}
		t.Keys, t.KeysGiven = n, true
		return nil
	})
	t.kind = "plain"
	flagvalue.Choice(f, &t.kind, "traffic", "mixed varies the subjects and the sizes, up to --size (default 64KiB), and has binary and empty payloads", "plain", "mixed")
	f.StringVar(&t.from, "from", "", "tag and send the payloads or the dump in this `FILE`, or - for standard input, in place of made-up ones")
	flagvalue.Choice(f, &t.fromFormat, "from-format", "the `FORMAT` of --from, in place of the detected one", traffic.Formats()...)
	f.StringVar(&t.Subject, "set-subject", "", "the `SUBJECT` of messages that have none (default: the URL's path)")
}

// ParseCount reads a number above zero.
func ParseCount(text string) (int, error) {
	n, ok := unit.Count(text, 1, unit.Unbounded)
	if !ok {
		return 0, errors.New("want a whole number above zero")
	}
	return n, nil
}

// parseRate returns 0 for no limit.
func parseRate(text string) (float64, error) {
	if text == "max" {
		return 0, nil
	}
	rate, err := strconv.ParseFloat(strings.TrimSuffix(text, "/s"), 64)
	if err != nil || math.IsNaN(rate) || math.IsInf(rate, 0) || rate < 0.001 {
		return 0, errors.New("want a number of messages a second, such as 500, or max")
	}
	return rate, nil
}

// AddHeader reads NAME=VALUE, or NAME: VALUE as curl takes it, and returns the name.
func (t *Traffic) AddHeader(text string) (name string, hasValue bool) {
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

// Sending completes the flags, and makes the sender. Call Close afterwards.
func (t *Traffic) Sending(ctx context.Context, console Console, url string, patience ends.Patience) (s traffic.Sending, err error) {
	if t.from != "" && t.Size > 0 {
		return s, errors.New("--size pads made-up payloads, so it does not go with --from")
	}
	if t.from != "" && t.kind == "mixed" {
		return s, errors.New("--traffic mixed makes up its messages, so it does not go with --from")
	}
	if t.from == "" && t.fromFormat != "" {
		return s, errors.New("--from-format needs --from")
	}
	if s.To, err = open.Sender(url, console.Transports()); err != nil {
		return s, fmt.Errorf("%s: %w", urltext.Show(url), err)
	}
	if t.from != "" {
		if err := t.readFrom(ctx, console); err != nil {
			return s, err
		}
	}
	if err := t.FitSender(s.To); err != nil {
		return s, err
	}
	s.Patience, s.Traffic = patience, t.Traffic
	s.Count = cmp.Or(s.Count, defaultCount)
	if !t.KeysGiven && transport.CapabilitiesOf(s.To).Keys {
		s.Keys = defaultKeys
	}
	if t.kind == "mixed" {
		s.Size = cmp.Or(s.Size, traffic.DefaultMixLimit)
		s.Mix = &traffic.Mix{Subjects: true, Raw: true}
		s.Mix.Fit(s.To)
	}
	s.Subject = t.SubjectAt(url)
	return s, nil
}

// SubjectAt returns the subject of the messages that are sent to a URL, and have none of their own.
func (t *Traffic) SubjectAt(url string) string {
	u, err := urltext.Parse(url)
	if err != nil {
		return t.Subject
	}
	return cmp.Or(t.Subject, strings.TrimPrefix(u.Path, "/"), "bridgectl/test")
}

// Close releases the file of --from.
func (t *Traffic) Close() {
	if t.From != nil {
		t.From.Close()
	}
}
