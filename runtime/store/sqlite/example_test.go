package sqlite_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/bridgectl/bridgectl/runtime/store"
	"github.com/bridgectl/bridgectl/runtime/store/sqlite"
)

func Example() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	s := sqlite.New(filepath.Join(dir, "bridge.db"))
	defer s.Close()

	taken, err := s.Append(context.Background(), store.Appending{
		Route: "orders", Targets: []string{"billing"}, MaxDepth: 2, Entries: make([]store.Entry, 3),
	})
	fmt.Println(taken, "of 3 had room:", err)
	// Output: 2 of 3 had room: <nil>
}
