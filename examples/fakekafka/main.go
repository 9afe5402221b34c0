// Fakekafka is a Kafka broker for trying things out. It is franz-go's fake, and
// keeps its records in memory. Its arguments name its topics.
package main

import (
	"context"
	"flag"
	"log"
	"net"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
)

// A listener says that it is at another address, which the broker then advertises.
type listener struct {
	net.Listener
	advertised net.Addr
}

func (l listener) Addr() net.Addr { return l.advertised }

func main() {
	listen := flag.String("listen", "127.0.0.1:9092", "the `address` to listen on")
	advertise := flag.String("advertise", "", "the `address` that clients are told to use, such as a link's")
	partitions := flag.Int("partitions", 4, "the partitions of each topic")
	flag.Parse()

	cluster, err := kfake.NewCluster(
		kfake.NumBrokers(1), kfake.SeedTopics(int32(*partitions), flag.Args()...), kfake.GroupMinSessionTimeout(time.Second),
		kfake.ListenFn(func(string, string) (net.Listener, error) { return open(*listen, *advertise) }),
	)
	if err != nil {
		log.Fatal(err)
	}
	defer cluster.Close()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	log.Println("ready")
	<-ctx.Done()
}

func open(listen, advertise string) (net.Listener, error) {
	socket, err := net.Listen("tcp", listen)
	if err != nil || advertise == "" {
		return socket, err
	}
	advertised, err := net.ResolveTCPAddr("tcp", advertise)
	return listener{socket, advertised}, err
}
