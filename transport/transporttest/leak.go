package transporttest

import (
	"context"
	"crypto/rand"
	"runtime/pprof"
	"strings"
	"testing"
	"time"

	"github.com/bridgectl/bridgectl/clock"
	"github.com/bridgectl/bridgectl/internal/wait"
)

// checkForLeaks labels the goroutines that the test starts from now on, and those
// that they start. It fails the test if one outlasts the cleanups that are added later.
func checkForLeaks(t *testing.T) {
	label := rand.Text()
	pprof.SetGoroutineLabels(pprof.WithLabels(context.Background(), pprof.Labels("check", label)))
	t.Cleanup(func() {
		pprof.SetGoroutineLabels(context.Background())
		ctx, cancel := clock.Real{}.WithTimeout(context.Background(), leakPatience)
		defer cancel()
		var left []string
		// Nothing signals the end of a goroutine.
		for range (wait.Backoff{Min: time.Millisecond}).Attempts(ctx, clock.Real{}) {
			if left = goroutinesWith(label); left == nil {
				return
			}
		}
		t.Errorf("goroutines are left after Close:\n%s", strings.Join(left, "\n\n"))
	})
}

// leakPatience is how long a goroutine may take to notice that its end has closed.
const leakPatience = 5 * time.Second

// goroutinesWith leaves out idle HTTP connections, which a pool closes in its own time.
func goroutinesWith(label string) (stacks []string) {
	var profile strings.Builder
	_ = pprof.Lookup("goroutine").WriteTo(&profile, 1) // a Builder cannot fail
	for stack := range strings.SplitSeq(profile.String(), "\n\n") {
		if strings.Contains(stack, label) && !strings.Contains(stack, "net/http.(*persistConn)") {
			stacks = append(stacks, stack)
		}
	}
	return stacks
}
