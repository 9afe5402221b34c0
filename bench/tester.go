package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"time"
)

// testerSuite puts messages through one broker. Our time includes the start, the probe,
// both dumps and the verdict; the peer's is from its first publish to its last arrival.
func testerSuite(t *table, dir string) error {
	addresses, err := freeAddresses(1)
	if err != nil {
		return err
	}
	// With no limit on its queue, the broker drops nothing for a mosquitto_sub that falls behind.
	broker, err := serveMosquitto(dir, addresses[0], "max_queued_messages 0\n")
	if err != nil {
		return err
	}
	defer broker.stop()

	url := "mqtt://" + addresses[0] + "/ours"
	test := func(name string, n int, more ...string) contender {
		return command(name, dir, 0, append([]string{
			"bridgectl", "test", "--send", url, "--receive", url,
			"--count", strconv.Itoa(n), "--size", strconv.Itoa(mqttPayload),
		}, more...)...)
	}
	for _, size := range []struct{ messages, runs, rounds int }{{100, 1, 7}, {2_000, 1, 7}, {50_000, 1, 7}, {50_000, 20, 1}} {
		n := size.messages * size.runs
		line := append(bytes.Repeat([]byte("x"), mqttPayload), '\n')
		if err := os.WriteFile(filepath.Join(dir, "lines"), bytes.Repeat(line, size.messages), 0o600); err != nil {
			return err
		}
		ours := test("`test --quiet 1ms`", n, "--quiet", "1ms")
		if n == 100 {
			ours = test("`test`, with its quiet second", n)
		}
		peer := contender{"`mosquitto_pub -l` into `mosquitto_sub`", func() (sample, error) {
			wall, err := pubIntoSub(dir, addresses[0], size.messages, size.runs)
			return sample{wall: wall}, err
		}}
		if err := t.compare(fmt.Sprintf("%d messages of %d bytes, QoS 1", n, mqttPayload), size.rounds, ours, peer); err != nil {
			return err
		}
	}
	return nil
}

// pubIntoSub times runs of mosquitto_pub over the n lines in dir, and fails unless
// all arrive. One run cannot take more than its 65,535 packet IDs: it would end early.
func pubIntoSub(dir, address string, n, runs int) (time.Duration, error) {
	ctx, cancel := clk.WithTimeout(context.Background(), 5*time.Minute)
	defer cancel()
	host, port, _ := net.SplitHostPort(address)
	client := func(program string, args ...string) *exec.Cmd {
		return exec.CommandContext(ctx, program, append(args, "-h", host, "-p", port, "-V", "5", "-q", "1", "-t", "theirs")...)
	}
	// A retained message, which comes first, shows that the subscription stands.
	if err := client("mosquitto_pub", "-r", "-m", "ready").Run(); err != nil {
		return 0, err
	}
	sub := client("mosquitto_sub", "-C", strconv.Itoa(1+n*runs))
	stdout, err := sub.StdoutPipe()
	if err != nil {
		return 0, err
	}
	if err := sub.Start(); err != nil {
		return 0, err
	}
	arrivals := bufio.NewScanner(stdout)
	arrivals.Scan()

	start, published := clk.Now(), make(chan error, 1)
	go func() {
		var err error
		for run := 0; run < runs && err == nil; run++ {
			err = publishLines(client("mosquitto_pub", "-l"), filepath.Join(dir, "lines"))
		}
		published <- err
		if err != nil {
			cancel()
		}
	}()
	arrived := 0
	for arrivals.Scan() {
		arrived++
	}
	wall := clk.Now().Sub(start)
	if err := errors.Join(sub.Wait(), <-published); err != nil || arrived != n*runs {
		return 0, errors.Join(fmt.Errorf("%d of %d messages arrived", arrived, n*runs), err)
	}
	return wall, nil
}

func publishLines(pub *exec.Cmd, path string) error {
	lines, err := os.Open(path)
	if err != nil {
		return err
	}
	defer lines.Close()
	pub.Stdin = lines
	return pub.Run()
}
