package postgres_test

import (
	"fmt"
	"log"

	"github.com/bridgectl/bridgectl/clock"
	"github.com/bridgectl/bridgectl/runtime/store/postgres"
)

func Example() {
	s, err := postgres.New("postgres://bridge@localhost/bridge", clock.Real{}) // it connects when first used
	if err != nil {
		log.Fatal(err)
	}
	defer s.Close()
	fmt.Println("for one machine only:", s.Local())
	// Output: for one machine only: false
}
