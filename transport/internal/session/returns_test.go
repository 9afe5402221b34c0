package session

import (
	"testing"

	"github.com/bridgectl/bridgectl/transport"
)

func TestPressureFollowsWhatIsHeld(t *testing.T) {
	r := Returns{UsualLimit: 20}
	expect := func(want transport.Pressure) {
		t.Helper()
		if got := r.Pressure(); got != want {
			t.Errorf("the pressure is %d; want %d", got, want)
		}
	}
	expect(transport.NoPressure)
	r.Reset()
	r.Hold(0)
	expect(transport.NoPressure)
	releaseOnce := r.Hold(1)
	releaseOften := r.Hold(10)
	expect(transport.WillDiscard)
	releaseOften()
	expect(transport.MayDiscard)
	r.Reset()
	expect(transport.NoPressure)
	r.Hold(1)
	releaseOnce()
	expect(transport.MayDiscard)
}
