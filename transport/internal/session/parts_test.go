package session_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/internal/session"
)

// A message is a letter: e cannot be encoded, p fails for good, and t for now.
func TestSendInParts(t *testing.T) {
	failures := map[string]error{"e": errors.New("no encoding"), "p": transport.Permanent(errors.New("never")), "t": errors.New("not now")}
	for _, c := range []struct{ batch, parts, outcomes string }{
		{"", "", ""},
		{"abcdf", "ab cd f", ""},
		{"ee", "", "PP"},
		{"aebpc", "ab pc", ".P.P."},
		{"abtcdf", "ab tc", "..T.TT"},
		{"ptea", "pt", "PTPT"},
		{"abt", "ab t", "..T"},
	} {
		var batch []transport.Envelope
		for _, letter := range c.batch {
			batch = append(batch, transport.Envelope{ID: string(letter)})
		}
		var parts []string
		errs := session.SendInParts(batch,
			func(e transport.Envelope) (string, error) {
				if e.ID == "e" {
					return "", failures[e.ID]
				}
				return e.ID, nil
			},
			func(part []string, _ string) bool { return len(part) < 2 },
			func(part []string) (errs []error) {
				parts = append(parts, strings.Join(part, ""))
				for _, letter := range part {
					errs = append(errs, failures[letter])
				}
				return errs
			})
		outcomes := []byte(strings.Repeat(".", len(errs)))
		for i, err := range errs {
			if transport.IsPermanent(err) {
				outcomes[i] = 'P'
			} else if err != nil {
				outcomes[i] = 'T'
			}
		}
		if strings.Join(parts, " ") != c.parts || string(outcomes) != c.outcomes {
			t.Errorf("%q goes as %q with the outcomes %q; want %q and %q", c.batch, parts, outcomes, c.parts, c.outcomes)
		}
	}
}
