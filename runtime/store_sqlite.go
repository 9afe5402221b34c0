//go:build !nosqlite

package runtime

import (
	"log/slog"

	"github.com/bridgectl/bridgectl/runtime/store"
	"github.com/bridgectl/bridgectl/runtime/store/sqlite"
)

func defaultStore(log *slog.Logger) (store.Store, error) {
	return sqlite.NewWithLogger(DefaultStore, log), nil
}
