package nats

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// findStream returns the name of the stream that holds the subject, and makes one if the URL asks for that.
func (s *server) findStream(ctx context.Context, js jetstream.JetStream) (string, error) {
	var names []string
	list := js.StreamNames(ctx, jetstream.WithStreamListSubject(s.subject))
	for name := range list.Name() {
		names = append(names, name)
	}
	switch err := list.Err(); {
	case errors.Is(err, nats.ErrNoResponders) || errors.Is(err, jetstream.ErrJetStreamNotEnabled) || errors.Is(err, jetstream.ErrJetStreamNotEnabledForAccount):
		return "", errors.New("JetStream does not answer there; enable it or, for plain NATS, add jetstream=false")
	case err != nil:
		return "", err
	case len(names) == 1:
		return names[0], nil
	case len(names) > 1:
		slices.Sort(names)
		return "", fmt.Errorf("the streams %s each hold a part of %q; choose one with stream=NAME", strings.Join(names, ", "), s.subject)
	case s.declare == "":
		return "", noStream(s.subject)
	}
	if _, err := js.CreateStream(ctx, jetstream.StreamConfig{Name: s.declare, Subjects: []string{s.subject}}); err != nil {
		return "", fmt.Errorf("cannot make the stream %s: %w", s.declare, err)
	}
	return s.declare, nil
}

func noStream(subject string) error {
	return fmt.Errorf("no stream holds the subject %q; make one, as declare=NAME does, or add jetstream=false for plain NATS", subject)
}
