package testcmd

import (
	"cmp"
	"context"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/bridgectl/bridgectl/bridgetest/traffic"
	"github.com/bridgectl/bridgectl/cmd/internal/app"
	"github.com/bridgectl/bridgectl/testcontent/dump"
)

// readFrom reads the file of --from, and says how. It can be interrupted, even while it waits for a pipe.
func (t *trafficFlags) readFrom(ctx context.Context, cmd *cobra.Command) error {
	var replay *traffic.Replay
	done := make(chan error, 1)
	go func() {
		var err error
		replay, err = readReplay(t.from, cmd.InOrStdin(), t.fromFormat, t.Count)
		done <- err
	}()
	select {
	case err := <-done:
		if err != nil {
			return err
		}
	case <-ctx.Done():
		return plainly(ctx.Err())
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
	cmd.PrintErrf("Read %s from %s as %s: %s.\n", app.Count(replay.Len, "message"), app.Printable(replay.Name), replay.Format, meaning)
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
