package allowlist_test

import (
	"fmt"
	"log"

	"github.com/bridgectl/bridgectl/analyzers/allowlist"
)

// One entry allows one line, even after it has moved: its twin stays a finding.
func Example() {
	list, err := allowlist.Parse("list.txt", []byte("poll.go:12:time.Sleep(pause) // ESSENTIAL: the device's cadence"))
	if err != nil {
		log.Fatal(err)
	}
	entries := list.Match("poll.go", []allowlist.Site{
		{Line: 14, Code: "time.Sleep(pause)"},
		{Line: 80, Code: "time.Sleep(pause)"},
	})
	fmt.Println(entries[0].Class, entries[1])
	// Output: ESSENTIAL <nil>
}
