package steps_test

import (
	"context"
	"fmt"
	"log"

	"github.com/bridgectl/bridgectl/runtime"
	"github.com/bridgectl/bridgectl/runtime/steps"
	"github.com/bridgectl/bridgectl/transport"
)

func Example() {
	large, err := steps.CompileCondition(`payload.total >= 100`)
	if err != nil {
		log.Fatal(err)
	}
	summary, err := steps.Compile(`{order: payload.id, region: headers.region}`)
	if err != nil {
		log.Fatal(err)
	}
	run := runtime.Chain(steps.Filter(large), steps.SetHeader("region", steps.Literal("eu")), steps.Transform(summary))

	for _, payload := range []string{`{"id":9007199254740993,"total":250}`, `{"id":2,"total":5}`} {
		e := transport.Envelope{Payload: []byte(payload)}
		if err := run(context.Background(), &e); err != nil {
			fmt.Println(err)
			continue
		}
		fmt.Println(string(e.Payload))
	}
	// Output:
	// {"order":9007199254740993,"region":"eu"}
	// stopped by a step
}
