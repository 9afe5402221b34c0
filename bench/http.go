package main

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"

	"golang.org/x/sync/errgroup"
)

const httpClients = 32

func httpSuite(t *table, dir string) error {
	sink := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(io.Discard, r.Body) }))
	defer sink.Close()
	forwarder := filepath.Join(dir, "forwarder")
	if _, err := command("", ".", 0, "go", "build", "-o", forwarder, "./forwarder").run(); err != nil {
		return err
	}
	addresses, err := freeAddresses(2)
	if err != nil {
		return err
	}
	ours, err := serve(dir, "msg=ready", "bridgectl", "run", "--from", "http://"+addresses[0]+"/", "--to", sink.URL)
	if err != nil {
		return err
	}
	defer ours.stop()
	bare, err := serve(dir, "ready", forwarder, addresses[1], sink.URL)
	if err != nil {
		return err
	}
	defer bare.stop()

	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: httpClients}}
	for _, load := range []struct{ requests, size int }{{9600, 256}, {3200, 64 << 10}} {
		post := func(address string) func() error {
			return func() error { return postAll(client, "http://"+address+"/", load.requests, make([]byte, load.size)) }
		}
		input := fmt.Sprintf("%d POSTs of %d bytes, %d clients", load.requests, load.size, httpClients)
		if err := t.compare(input, 9, job("`run`, HTTP to HTTP", ours, post(addresses[0])), job("bare net/http", bare, post(addresses[1]))); err != nil {
			return err
		}
	}
	return nil
}

func postAll(client *http.Client, url string, requests int, body []byte) error {
	var g errgroup.Group
	for range httpClients {
		g.Go(func() error {
			for range requests / httpClients {
				resp, err := client.Post(url, "application/octet-stream", bytes.NewReader(body))
				if err != nil {
					return err
				}
				resp.Body.Close()
				if resp.StatusCode != http.StatusOK {
					return fmt.Errorf("the answer was %s", resp.Status)
				}
			}
			return nil
		})
	}
	return g.Wait()
}
