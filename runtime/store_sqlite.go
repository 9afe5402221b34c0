//go:build !nosqlite

package runtime

import (
	"github.com/bridgectl/bridgectl/runtime/store"
	"github.com/bridgectl/bridgectl/runtime/store/sqlite"
)

func defaultStore() (store.Store, error) { return sqlite.New(DefaultStore), nil }
