package forward_test

import (
	"context"
	"fmt"
	"net/http/httptest"

	"github.com/bridgectl/bridgectl/runtime/forward"
	"github.com/bridgectl/bridgectl/runtime/store"
	"github.com/bridgectl/bridgectl/transport"
)

func Example() {
	server := httptest.NewServer(forward.Handler("secret", func(_ context.Context, route string, read func() (transport.Envelope, error)) error {
		e, err := read()
		fmt.Printf("%s got %s\n", route, e.Payload)
		return err
	}))
	defer server.Close()

	owner := store.Holder{Address: server.URL, Secret: "secret"} // as its lease says
	err := forward.Send(context.Background(), forward.NewClient(1), owner, "orders", transport.Envelope{Payload: []byte("2 apples")})
	fmt.Println("error:", err)
	// Output:
	// orders got 2 apples
	// error: <nil>
}
