package bridgetest_test

import (
	"testing"

	"github.com/bridgectl/bridgectl/bridgetest"
)

func ExampleRun() {
	// In a file such as bridge_test.go, this is func TestBridge.
	_ = func(t *testing.T) {
		reports := bridgetest.Run(t, "testdata/outage.yaml", "--count", "5000")
		t.Log(reports[0].Received, "arrived")
	}
}
