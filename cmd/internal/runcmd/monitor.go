package runcmd

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"strconv"
	"time"

	"github.com/bridgectl/bridgectl/internal/netaddr"
	"github.com/bridgectl/bridgectl/runtime/routefile"
)

func listenMonitor(ctx context.Context, address string) (net.Listener, error) {
	address, err := netaddr.Listen(address)
	if err != nil {
		return nil, fmt.Errorf("monitor: %w", err)
	}
	socket, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, fmt.Errorf("monitor: %w", err)
	}
	return socket, nil
}

// checkForwarding refuses routes whose standbys would have nowhere to forward to.
func checkForwarding(f *routefile.File, monitor net.Listener) error {
	for _, r := range f.Routes {
		if r.Forwards() && monitor == nil {
			return fmt.Errorf("route %s is exclusive and listens, so it needs a monitor for standbys to forward to", r.ID)
		}
	}
	return nil
}

// urlOf returns where others can reach a listener: by the host's name, if it listens everywhere.
func urlOf(socket net.Listener) string {
	if tcp, ok := socket.Addr().(*net.TCPAddr); ok && tcp.IP.IsUnspecified() {
		if host, err := os.Hostname(); err == nil {
			return "http://" + net.JoinHostPort(host, strconv.Itoa(tcp.Port))
		}
	}
	return "http://" + socket.Addr().String()
}

func serveMonitor(socket net.Listener, api http.Handler, log *slog.Logger) *http.Server {
	server := &http.Server{
		Handler: api, ReadTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute,
		ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
	go server.Serve(socket) //nolint:errcheck // it returns only once the server is closed
	log.Info("monitor listening", "address", socket.Addr().String())
	return server
}
