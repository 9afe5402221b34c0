package transport_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/bridgectl/bridgectl/transport"
)

func TestMarksSurviveWrappingAndHideNothing(t *testing.T) {
	for name, tt := range map[string]struct {
		err       error
		permanent bool
		delay     time.Duration
	}{
		"plain":       {errDown, false, 0},
		"permanent":   {transport.Permanent(errDown), true, 0},
		"retry after": {transport.RetryAfter(errDown, time.Minute), false, time.Minute},
	} {
		for _, err := range []error{tt.err, fmt.Errorf("%w", tt.err), errors.Join(tt.err)} {
			if permanent, delay := transport.IsPermanent(err), transport.RetryDelay(err); permanent != tt.permanent || delay != tt.delay {
				t.Errorf("%s: permanent = %v with a delay of %v, want %v with %v", name, permanent, delay, tt.permanent, tt.delay)
			}
			if !errors.Is(err, errDown) || err.Error() != errDown.Error() {
				t.Errorf("%s: %q hides its cause", name, err)
			}
		}
	}
}
