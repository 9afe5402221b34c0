package steps_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/bridgectl/bridgectl/runtime"
	"github.com/bridgectl/bridgectl/runtime/steps"
	"github.com/bridgectl/bridgectl/transport"
)

func TestSecondNamesGoWithTheirHeader(t *testing.T) {
	setType := steps.SetHeader("Content-Type", func(*transport.Envelope) (string, error) { return "new", nil })
	for want, step := range map[string]runtime.Step{
		"Content-Type amqp.content-encoding content-encoding": setType,
		"amqp.content-encoding content-encoding":              steps.RemoveHeader("amqp.content-type"),
		"amqp.content-type content-type":                      steps.RemoveHeader("content-encoding"),
	} {
		e := transport.Envelope{Headers: map[string]string{"content-type": "t", "amqp.content-type": "t", "content-encoding": "br", "amqp.content-encoding": "br"}}
		err := step(t.Context(), &e)
		if got := strings.Join(slices.Sorted(maps.Keys(e.Headers)), " "); err != nil || got != want {
			t.Errorf("the headers are %s, %v; want %s", got, err, want)
		}
	}
}
