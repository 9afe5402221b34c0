package mqtt_test

import (
	"fmt"
	"log"

	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/mqtt"
)

// A message keeps its ID from broker to broker.
func Example() {
	publish, err := mqtt.PublishFromEnvelope(transport.Envelope{
		ID: "reading-7", Subject: "plant/boiler", Payload: []byte("21.5"),
		Headers: map[string]string{"unit": "celsius", mqtt.RetainHeader: "true"},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(publish.Topic, publish.Retain, publish.Properties.User)
	fmt.Println(mqtt.EnvelopeFromPublish(publish).ID)
	// Output:
	// plant/boiler true [{unit celsius} {mqtt.message-id reading-7}]
	// reading-7
}
