package exec_test

import (
	"fmt"
	"log"

	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/open"
)

func Example() {
	sender, err := open.Sender("exec:mosquitto_pub -P secret -t 'plant/line 1' -l", open.Options{Ephemeral: true})
	if err != nil {
		log.Fatal(err)
	}
	can := transport.CapabilitiesOf(sender)
	fmt.Println(can.Address.Display, "carries headers:", !can.NoHeaders)
	// Output: exec:mosquitto_pub carries headers: false
}
