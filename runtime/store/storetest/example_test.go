package storetest_test

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/bridgectl/bridgectl/runtime/store"
	"github.com/bridgectl/bridgectl/runtime/store/sqlite"
	"github.com/bridgectl/bridgectl/runtime/store/storetest"
)

func Example() {
	test := testing.InternalTest{Name: "TestConformance", F: func(t *testing.T) {
		storetest.Run(t,
			func(t *testing.T) string { return filepath.Join(t.TempDir(), "bridge.db") },
			func(_ *testing.T, path string) store.Store { return sqlite.New(path) })
	}}
	fmt.Println(test.Name)
	// Output: TestConformance
}
