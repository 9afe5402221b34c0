package stage_test

import (
	"context"
	"fmt"
	"log"

	"github.com/bridgectl/bridgectl/bridgetest/stage"
)

func Example() {
	uplink := &stage.Link{Name: "uplink", Listen: "127.0.0.1:0", To: "127.0.0.1:1883"}
	s := stage.Stage{Links: []*stage.Link{uplink}}
	ctx := context.Background()
	if err := s.Begin(ctx, func(err error) { log.Print(err) }); err != nil {
		log.Fatal(err)
	}
	defer s.End()

	fmt.Println(uplink.Cut(ctx))
	fmt.Println("cut in vain:", s.Bypassed())
	// Output:
	// <nil>
	// cut in vain: [uplink]
}
