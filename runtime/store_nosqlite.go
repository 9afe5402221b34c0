//go:build nosqlite

package runtime

import (
	"errors"
	"log/slog"

	"github.com/bridgectl/bridgectl/runtime/store"
)

func defaultStore(*slog.Logger) (store.Store, error) {
	return nil, errors.New("this program was built with the tag nosqlite, so Config.Store must be set")
}
