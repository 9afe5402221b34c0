package netaddr_test

import (
	"testing"

	"github.com/bridgectl/bridgectl/internal/check"
	"github.com/bridgectl/bridgectl/internal/netaddr"
)

func TestIsLocal(t *testing.T) {
	for host, want := range map[string]bool{
		"localhost": true, "mosquitto": true, "192.168.0.2": true, "::1": true, "mqtt.iot.svc.cluster.local": true,
		"broker.example.com": false, "broker.example.com.": false, "203.0.113.7": false,
	} {
		check.Equal(t, host, netaddr.IsLocal(host), want)
	}
}
