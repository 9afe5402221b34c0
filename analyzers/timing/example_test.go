package timing_test

import (
	"fmt"
	"log"
	"os"

	"github.com/bridgectl/bridgectl/analyzers/timing"
)

func ExampleCheckPackage() {
	const src = `package retry

import "time"

func pause(d time.Duration) {
	t := time.NewTimer(d)
	<-t.C
}
`
	dir, err := os.MkdirTemp("", "retry")
	if err != nil {
		log.Fatal(err)
	}
	defer os.Remove(dir)

	files, err := timing.CheckPackage(dir, map[string][]byte{"retry.go": []byte(src)})
	if err != nil {
		fmt.Println(err)
		return
	}
	for _, f := range files[0].Findings {
		fmt.Printf("line %d: %s: %s\n", f.Line, f.Rule.Name, f.Message)
	}
	// Output:
	// line 6: raw-wait: time.NewTimer waits on the real clock, which no test can control
	// line 7: uncancellable-wait: nothing can interrupt this receive from t.C
}
