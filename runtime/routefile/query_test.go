package routefile

import (
	"testing"

	"github.com/bridgectl/bridgectl/transport"
)

// Two routes with one ID would share a session or a queue, and each get only part of it.
func TestATargetsQueryIsPartOfTheRouteID(t *testing.T) {
	id := func(query string) string {
		f, err := FromURLs(Single{From: "mqtt://broker/a", To: []string{"http://host/hook" + query}}, transport.Options{})
		if err != nil {
			t.Fatal(err)
		}
		return f.Routes[0].ID
	}
	if id("?tenant=a") == id("?tenant=b") {
		t.Error("two tenants share an ID")
	}
	if id("?tenant=a&access_token=1#timeout=1s") != id("?tenant=a&access_token=2") {
		t.Error("a new token or timeout changes the ID")
	}
}
