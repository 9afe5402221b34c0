package file_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/bridgectl/bridgectl/internal/urltext"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/file"
	"github.com/bridgectl/bridgectl/transport/transporttest"
)

func Example() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "orders")
	if err != nil {
		log.Panic(err)
	}
	defer os.RemoveAll(dir)
	u, _ := urltext.Parse("file:" + filepath.Join(dir, "orders.jsonl"))
	sender, _ := file.NewSender(u, transport.Options{})
	receiver, _ := file.NewReceiver(u, transport.Options{})

	for _, id := range []string{"order-1", "order-2"} {
		if err := transport.Send(ctx, sender, transport.Envelope{ID: id}); err != nil {
			log.Panic(err)
		}
		var intake transporttest.Intake
		if err := receiver.Open(ctx, &intake); err != nil {
			log.Panic(err)
		}
		d, _ := intake.Take(ctx)
		fmt.Println(d.ID)
		d.Ack() // the next Open goes on from here
		receiver.Close(ctx)
	}
	// Output:
	// order-1
	// order-2
}
