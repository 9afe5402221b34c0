package routefile_test

import (
	"context"
	"fmt"
	"log"
	"log/slog"
	"os"
	"path/filepath"
	"sync"

	"github.com/bridgectl/bridgectl/runtime"
	"github.com/bridgectl/bridgectl/runtime/routefile"
	"github.com/bridgectl/bridgectl/transport"
)

// This runs a route file, adds a route to it, and waits for the reload.
func Example() {
	dir, err := os.MkdirTemp("", "routes")
	check(err)
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "routes.yaml")
	const orders = "routes:\n- {id: orders, from: 'http://:0/orders', to: 'sse://:0/events'}\n"
	const refunds = "- {id: refunds, from: 'http://:0/refunds', to: 'sse://:0/events'}\n"
	check(os.WriteFile(path, []byte(orders), 0o600))

	opts := transport.Options{Logger: slog.New(slog.DiscardHandler)}
	file, err := routefile.Load(path, opts)
	check(err)
	rt, err := runtime.New(runtime.Config{Logger: opts.Logger}, file.Routes...)
	check(err)
	ctx, cancel := context.WithCancel(context.Background())
	check(rt.Start(ctx))

	watcher := routefile.NewWatcher(path, file, rt, opts)
	var watching sync.WaitGroup
	watching.Go(func() { watcher.Run(ctx, context.Background()) })
	<-watcher.Started()

	_, applied := watcher.LastApplied()
	check(os.WriteFile(path, []byte(orders+refunds), 0o600))
	<-applied
	for _, route := range rt.DeepHealth(ctx).Routes {
		fmt.Println(route.ID, route.State)
	}

	cancel()
	watching.Wait()
	check(rt.Stop(context.Background()))
	// Output:
	// orders running
	// refunds running
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
