package store_test

import (
	"fmt"

	"github.com/bridgectl/bridgectl/runtime/store"
	"github.com/bridgectl/bridgectl/transport"
)

func ExampleDecode() {
	data := store.Encode(transport.Envelope{ID: "7", Subject: "orders", Payload: []byte("tea")})
	e, err := store.Decode(data)
	fmt.Println(e.ID, e.Subject, string(e.Payload), err)

	_, err = store.Decode(data[:len(data)-1])
	fmt.Println(err)
	// Output:
	// 7 orders tea <nil>
	// the stored message is damaged
}
