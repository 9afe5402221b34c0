package flags

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"

	"github.com/bridgectl/bridgectl/bridgetest/traffic"
	"github.com/bridgectl/bridgectl/internal/display"
	"github.com/bridgectl/bridgectl/testcontent/dump"
)

// readFrom reads the file of --from, and says how. It can be interrupted, even while it waits for a pipe.
func (t *Traffic) readFrom(ctx context.Context, console Console) error {
	var replay *traffic.Replay
	done := make(chan error, 1)
	go func() {
		var err error
		replay, err = readReplay(t.from, console.In, t.fromFormat, t.Count)
		done <- err
	}()
	select {
	case err := <-done:
		if err != nil {
			return err
		}
	case <-ctx.Done():
		return ctx.Err()
	}
	t.From = replay
	t.Count = cmp.Or(t.Count, replay.Len)

	meaning := "each record's payload is sent, with its subject and headers"
	if replay.Format == dump.Bare || replay.Format == traffic.Lines {
		meaning = "each is sent whole"
	}
	if t.fromFormat == "" {
		meaning += "; --from-format sets another format"
	}
	fmt.Fprintf(console.Notes, "Read %s from %s as %s: %s.\n", display.Count(replay.Len, "message"), display.Printable(replay.Name), replay.Format, meaning)
	return nil
}

func readReplay(path string, stdin io.Reader, format dump.Format, limit int) (*traffic.Replay, error) {
	if path == "-" {
		return traffic.NewReplay("stdin", stdin, format, limit)
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return traffic.NewReplay(path, f, format, limit)
}
