package lease_test

import (
	"context"
	"fmt"
	"log"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/bridgectl/bridgectl/clock"
	"github.com/bridgectl/bridgectl/runtime/lease"
	"github.com/bridgectl/bridgectl/runtime/store"
	"github.com/bridgectl/bridgectl/runtime/store/sqlite"
)

func Example() {
	dir, err := os.MkdirTemp("", "lease")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	cfg := lease.Config{
		Store: sqlite.New(filepath.Join(dir, "bridge.db")), Holder: store.Holder{ID: "a"},
		TTL: lease.DefaultTTL, Grace: time.Second, Clock: clock.Real{}, Logger: slog.Default(),
	}
	defer cfg.Store.Close()

	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	manager := lease.NewSessionManager(cfg, "report")
	manager.Run(ctx, false, func(term context.Context, f store.Fence) error {
		defer stop()
		owner, err := lease.NewLocator(cfg, "report").Owner(term)
		fmt.Println(owner.ID, "works with token", f.Token)
		return err
	})
	fmt.Println((<-manager.LeaseStateChanged()).Kind, (<-manager.LeaseStateChanged()).Kind)
	// Output:
	// a works with token 1
	// acquire release
}
