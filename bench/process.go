package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"syscall"
)

// A server is a program that runs for the length of a comparison.
type server struct{ cmd *exec.Cmd }

// serve starts a program in dir, and waits for a line of its standard error to contain ready.
func serve(dir, ready string, argv ...string) (*server, error) {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir = dir
	stderr, err := cmd.StderrPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	var log strings.Builder
	for lines := bufio.NewScanner(io.TeeReader(stderr, &log)); lines.Scan(); {
		if strings.Contains(lines.Text(), ready) {
			go io.Copy(io.Discard, stderr) //nolint:errcheck // it only keeps the pipe from filling
			return &server{cmd}, nil
		}
	}
	return nil, errors.Join(fmt.Errorf("%s ended before it was ready:\n%s", argv[0], &log), cmd.Wait())
}

func (s *server) stop() {
	_ = s.cmd.Process.Signal(syscall.SIGTERM) // it may have ended already
	_ = s.cmd.Wait()                          // its status is of no interest
}

var highWaterMark = regexp.MustCompile(`VmHWM:\s*(\d+)`)

// peak is the most memory that the server has had so far, or 0 off Linux.
func (s *server) peak() int64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.cmd.Process.Pid))
	if m := highWaterMark.FindSubmatch(status); m != nil {
		kilobytes, _ := strconv.ParseInt(string(m[1]), 10, 64)
		return kilobytes << 10
	}
	return 0
}

func freeAddresses(n int) (addresses []string, err error) {
	for range n {
		l, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		defer l.Close()
		addresses = append(addresses, l.Addr().String())
	}
	return addresses, nil
}
