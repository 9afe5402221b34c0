package main

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
)

// streamsSuite carries messages from a sender to a receiver of the transports that
// need no broker, beside the standard library doing the least that does the same.
func streamsSuite(t *table, dir string) error {
	addresses, err := freeAddresses(1)
	if err != nil {
		return err
	}
	path := filepath.Join(dir, "stream.jsonl")
	for _, n := range []int{2_000, 200_000} {
		carry := func(name, url string) contender {
			return contender{name, func() (sample, error) {
				wall, err := carryAll(url, url, n)
				return sample{wall: wall}, errors.Join(err, os.RemoveAll(path))
			}}
		}
		input := fmt.Sprintf("%d messages of %d bytes", n, mqttPayload)
		err := errors.Join(
			t.compare(input, 5, carry("`file:`, written and read", "file:"+path), job("encoding/json and fsync", nil, func() error { return bareFile(path, n) })),
			t.compare(input, 5, carry("`sse://`, served and read", "sse://"+addresses[0]+"/events"), job("bare net/http", nil, func() error { return bareEvents(n) })))
		if err != nil {
			return err
		}
	}
	return nil
}

// bareFile syncs as often as the transport does, and then reads the lines back.
func bareFile(path string, n int) error {
	f, err := os.Create(path)
	if err != nil {
		return err
	}
	defer os.Remove(path)
	defer f.Close()
	line, w := struct{ Payload []byte }{payload}, bufio.NewWriterSize(f, 1<<20)
	for i, lines := 1, json.NewEncoder(w); i <= n && err == nil; i++ {
		err = lines.Encode(line)
		if i%512 == 0 || i == n {
			err = errors.Join(err, w.Flush(), f.Sync())
		}
	}
	_, seekErr := f.Seek(0, 0)
	for lines := json.NewDecoder(f); n > 0 && err == nil; n-- {
		line.Payload = nil
		err = lines.Decode(&line)
	}
	return cmp.Or(err, seekErr)
}

// bareEvents flushes each event, as a server must that does not know when the next will come.
func bareEvents(n int) error {
	event := fmt.Appendf(nil, "data: %0*d\n\n", mqttPayload, 0)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		for range n {
			_, _ = w.Write(event) // the client counts
			_ = http.NewResponseController(w).Flush()
		}
	}))
	defer server.Close()
	resp, err := http.Get(server.URL)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	arrived := 0
	for lines := bufio.NewScanner(resp.Body); lines.Scan(); {
		if len(lines.Bytes()) == 0 {
			arrived++
		}
	}
	if arrived != n {
		return fmt.Errorf("%d of %d events arrived", arrived, n)
	}
	return nil
}
