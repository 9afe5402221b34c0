package file

import (
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/bridgectl/bridgectl/internal/wait"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/internal/session"
	"github.com/bridgectl/bridgectl/transport/transporttest"
)

func TestFilesThatCameAndWentWhileTheRouteWasBehindAreRead(t *testing.T) {
	path := filepath.Join(t.TempDir(), "in.jsonl")
	r, err := NewReceiver(&url.URL{Path: path}, transport.Options{})
	if err != nil {
		t.Fatal(err)
	}
	var (
		intake   transporttest.Intake
		changed  wait.Signal
		watching sync.WaitGroup
	)
	behind := r.newTail(&intake)
	defer behind.close()
	if err := r.place(behind); err != nil {
		t.Fatal(err)
	}
	behind.acks = session.NewAcks(behind.position())
	t.Cleanup(watching.Wait)
	watching.Go(func() { r.watch(t.Context(), behind.appeared, &changed) })

	payloads := []string{"[1]", "[2]", "[3]"}
	for i, payload := range payloads {
		err := errors.Join(
			os.WriteFile(path+".new", []byte(payload), 0o600),
			os.Rename(path+".new", path),
			changed.Until(t.Context(), func() bool { return len(behind.appeared) > i }),
		)
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := behind.catchUp(t.Context()); err != nil {
		t.Fatal(err)
	}
	for _, want := range payloads {
		if got := intake.Next(t).Payload; string(got) != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
