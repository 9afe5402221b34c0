package wait_test

import (
	"testing"
	"testing/synctest"

	"github.com/bridgectl/bridgectl/internal/wait"
)

func TestGuardWakesOnChangeAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var (
			g wait.Guard
			n int
		)
		woken := make(chan error, 1)
		go func() { woken <- g.Until(t.Context(), func() bool { return n > 0 }) }()
		synctest.Wait()

		g.Do(func() { n++ })
		synctest.Wait()
		if len(woken) > 0 {
			t.Error("Do woke the waiter")
		}
		g.Change(func() { n++ })
		if err := <-woken; err != nil {
			t.Error(err)
		}
	})
}
