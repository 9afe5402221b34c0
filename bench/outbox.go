package main

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"sync"
	"time"

	"github.com/bridgectl/bridgectl/runtime"
	"github.com/bridgectl/bridgectl/runtime/store"
	"github.com/bridgectl/bridgectl/runtime/store/postgres"
	"github.com/bridgectl/bridgectl/runtime/store/sqlite"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/memory"
)

// A database is a store, and a plain connection to it that is as durable.
type database struct {
	name  string
	store store.Store
	plain *sql.DB
}

// outboxSuite stores and delivers messages, beside only storing them with a commit each.
func outboxSuite(t *table, dir string) error {
	return withDatabases(dir, func(d database) error {
		if _, err := d.plain.Exec(`CREATE TABLE plain (message bytea)`); err != nil {
			return err
		}
		compare := func(input string, bursts, size int) error {
			return t.compare(input, 5,
				job("Outbox on "+d.name, nil, func() error { return d.relay(bursts, size) }),
				job("One commit a message", nil, func() error { return d.insert(bursts * size) }))
		}
		return errors.Join(compare("10000 messages, 64 in flight", 1, 10_000), compare("500 messages, each after the last has arrived", 500, 1))
	})
}

// backlogSuite drains a large backlog and a small one, once each.
func backlogSuite(t *table, dir string) error {
	return withDatabases(dir, func(d database) error {
		const small = 100_000
		drain := func(n int) contender {
			return contender{fmt.Sprintf("Backlog of %d on %s", n, d.name), sync.OnceValues(func() (sample, error) { return d.drain(n, small) })}
		}
		return t.compare(fmt.Sprint("Time for each ", small), 1, drain(10*small), drain(small))
	})
}

func withDatabases(dir string, f func(database) error) error {
	pg, url, err := servePostgres(dir)
	if err != nil {
		return err
	}
	defer pg.stop()
	shared, err := postgres.New(url, clk)
	if err != nil {
		return err
	}
	with := func(name string, s store.Store, driver, dsn string) error {
		defer s.Close()
		plain, err := sql.Open(driver, dsn)
		if err != nil {
			return err
		}
		defer plain.Close()
		if err := s.Open(context.Background()); err != nil {
			return err
		}
		return f(database{name, s, plain})
	}
	path := filepath.Join(dir, "bridge.db")
	return errors.Join(
		with("SQLite", sqlite.New(path), "sqlite", path+"?_pragma=synchronous(FULL)&_pragma=fullfsync(1)"),
		with("PostgreSQL", shared, "pgx", url))
}

// servePostgres starts a server with the default settings.
func servePostgres(dir string) (s *server, url string, err error) {
	var as []string
	if os.Geteuid() == 0 { // which PostgreSQL refuses
		as = []string{"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"}
		err = os.Chown(dir, 65534, 65534)
	}
	if err == nil {
		_, err = command("initdb", dir, 0, append(as, "initdb", "-D", "data", "-U", "bench", "--no-locale", "-E", "UTF8")...).run()
	}
	if err != nil {
		return nil, "", err
	}
	addresses, err := freeAddresses(1)
	if err != nil {
		return nil, "", err
	}
	host, port, _ := net.SplitHostPort(addresses[0])
	s, err = serve(dir, "ready to accept", append(as, "postgres", "-D", "data", "-h", host, "-p", port, "-k", "")...)
	return s, "postgres://bench@" + addresses[0] + "/postgres?sslmode=disable", err
}

func (d database) insert(n int) error {
	insert, err := d.plain.Prepare(`INSERT INTO plain VALUES ($1)`)
	if err != nil {
		return err
	}
	defer insert.Close()
	for ; n > 0 && err == nil; n-- {
		_, err = insert.Exec(payload)
	}
	return err
}

// stamped is a message with a producer's ID, which the store must look up.
func stamped() transport.Envelope { return transport.Envelope{ID: rand.Text(), Payload: payload} }

// route runs an outbox route for the length of f, whose channel yields after every so many deliveries.
func (d database) route(source *memory.Queue, every int, f func(arrived <-chan struct{})) error {
	arrived, count := make(chan struct{}, 1), 0
	rt, err := runtime.New(runtime.Config{Store: d.store, Logger: slog.New(slog.DiscardHandler)}, runtime.Route{
		ID: "bench", From: source.Receiver(), Delivery: runtime.SharedOutbox, MaxInFlight: 64,
		To: runtime.To(memory.SenderFunc(func(context.Context, transport.Envelope) error {
			count++
			if count%every == 0 {
				arrived <- struct{}{}
			}
			return nil
		})),
	})
	if err != nil {
		return err
	}
	if err := rt.Start(context.Background()); err != nil {
		return err
	}
	f(arrived)
	return rt.Stop(context.Background())
}

func (d database) relay(bursts, size int) error {
	var source memory.Queue
	return d.route(&source, size, func(arrived <-chan struct{}) {
		for range bursts {
			for range size {
				source.Put(stamped())
			}
			<-arrived
		}
	})
}

// drain stores n messages, and times how long each unit of them takes to deliver and remove.
func (d database) drain(n, unit int) (sample, error) {
	ctx := context.Background()
	a := store.Appending{Route: "bench", Targets: []string{"1"}, MaxDepth: int64(n), Entries: make([]store.Entry, 10_000)}
	for range n / len(a.Entries) {
		for i := range a.Entries {
			e := stamped()
			key, _ := e.Fingerprint()
			a.Entries[i] = store.Entry{Key: key, Envelope: e}
		}
		if _, err := d.store.Append(ctx, a); err != nil {
			return sample{}, err
		}
	}
	debug.FreeOSMemory()
	_ = os.WriteFile("/proc/self/clear_refs", []byte("5"), 0) // resets the peak, where there is one
	self := &server{&exec.Cmd{Process: &os.Process{Pid: os.Getpid()}}}
	s, err := job("", self, func() error {
		if err := d.route(new(memory.Queue), n, func(arrived <-chan struct{}) { <-arrived }); err != nil {
			return err
		}
		backlogs, err := d.store.Backlogs(ctx)
		if err == nil && backlogs[0].Depth > 0 {
			return fmt.Errorf("%d delivered messages were not removed", backlogs[0].Depth)
		}
		return err
	}).run()
	s.wall = s.wall * time.Duration(unit) / time.Duration(n)
	return s, err
}
