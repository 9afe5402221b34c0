package trial_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/bridgectl/bridgectl/bridgetest/ends"
	"github.com/bridgectl/bridgectl/bridgetest/history"
	"github.com/bridgectl/bridgectl/bridgetest/trial"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/memory"
)

// The bridge here is a function that puts each message in a queue.
func Example() {
	dir, err := os.MkdirTemp("", "history")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	var out memory.Queue
	test := trial.Test{Patience: ends.Default(), Branches: []trial.Branch{{From: out.Receiver()}}}
	test.Count, test.Quiet = 100, time.Millisecond
	test.To = append(test.To, memory.SenderFunc(func(_ context.Context, e transport.Envelope) error {
		out.Put(e)
		return nil
	}))
	ctx, folder := context.Background(), history.Folder(dir)
	if err := test.Run(ctx, folder); err != nil {
		fmt.Println(err)
		return
	}

	reports, err := folder.Verify(ctx)
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(reports.Verdict(), reports[0].Received)
	// Output: pass 100
}
