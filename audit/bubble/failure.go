package bubble

import (
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

// A failure is why a test does not pass on fake time.
type failure struct {
	kind   failureKind
	reason string
	place            // in the module, if one is known
	left   []blocked // the goroutines that outlive the test
}

// A blocked goroutine is in a state, such as "chan send", at a place.
type blocked struct {
	state string
	place
}

type failureKind int

const (
	hopeless  failureKind = iota
	leak                  // goroutines outlive the test
	mismatch              // an assertion fails, or there is a race
	spin                  // it does not end, and something is running
	outside               // it waits for something that was made outside the bubble
	stray                 // it passes, while a goroutine runs outside the bubble
	otherPath             // it passes, and runs other code
)

// These match the runtime's dump of goroutines, what package testing logs, and the compiler's errors.
var (
	goroutine    = regexp.MustCompile(`(?m)^goroutine \d+ [^\n\[]*\[([^\n]*)\]:\n((?:.+\n)+)`)
	frame        = regexp.MustCompile(`(?m)^\s+(\S.*\.go):(\d+)`)
	logged       = regexp.MustCompile(`(?m)^\x16? +(\S+\.go):(\d+): (.*)`)
	compileError = regexp.MustCompile(`(?m)overlay\d+[/\\]\d+-(.+\.go):(\d+):\d+: (.*)`)
	crashed      = regexp.MustCompile(`(?m)^(?:panic|fatal error): .*`)
)

const waitsOutside = "it waits outside its subtests, and a bubble cannot hold subtests"

// diagnose reads the output of a trial that failed.
func (s *suite) diagnose(output string) failure {
	crash := crashed.FindString(output)
	switch {
	case strings.Contains(crash, "main bubble goroutine has exited"):
		f := failure{kind: leak, reason: "a goroutine that starts here outlives the test"}
		for _, m := range goroutine.FindAllStringSubmatch(output, -1) {
			if strings.Contains(m[1], "synctest bubble") {
				f.left = append(f.left, blocked{m[1], s.at(f, m[2]).place})
			}
		}
		return s.at(f, inBubble(output, "", "created by "))
	case strings.Contains(crash, "all goroutines in bubble are blocked"):
		return s.at(failure{kind: mismatch, reason: "on fake time it waits here for ever"}, inBubble(output, "", ""))
	case strings.Contains(crash, "test timed out"):
		return s.diagnoseHang(output)
	case strings.Contains(crash, "bubble"):
		_, stack, _ := strings.Cut(output, crash)
		return s.at(failure{kind: outside, reason: "it cannot run in a bubble: " + strings.TrimSuffix(crash, " [recovered, repanicked]")}, stack)
	case crash != "":
		_, stack, _ := strings.Cut(output, crash)
		return s.at(failure{kind: mismatch, reason: "on fake time it ends in a " + crash}, stack)
	case strings.Contains(output, "WARNING: DATA RACE"):
		_, report, _ := strings.Cut(output, "WARNING: DATA RACE")
		return s.at(failure{kind: mismatch, reason: "it has a data race"}, report)
	}
	f := failure{kind: mismatch, reason: "it fails on fake time: " + firstProblem(output)}
	if m := lastLogged(output); m != nil {
		f.place = s.origin(filepath.Join(s.Dir, m[1]), m[2])
	}
	return f
}

// diagnoseHang finds the goroutine that keeps the bubble's time from moving.
func (s *suite) diagnoseHang(output string) failure {
	const lock = "it waits for a lock that is held across a sleep, which stops fake time"
	for _, c := range []struct {
		state  string
		kind   failureKind
		reason string
	}{
		{"IO wait", hopeless, "it waits for a real socket or file, which stops fake time"},
		{"syscall", hopeless, "it waits for the system, which stops fake time"},
		{"chan receive,", outside, "it waits on a channel from outside the bubble"},
		{"chan send,", outside, "it waits on a channel from outside the bubble"},
		{"select,", outside, "it waits on a channel from outside the bubble"},
		{"sync.WaitGroup.Wait,", outside, "it waits on a WaitGroup from outside the bubble"},
		{"runn", spin, "it does not end soon on fake time: it works hard, or spins until a time has passed"},
		{"sync.Mutex", hopeless, lock},
		{"sync.RWMutex", hopeless, lock},
	} {
		if stack := inBubble(output, c.state, ""); stack != "" {
			return s.at(failure{kind: c.kind, reason: c.reason}, stack)
		}
	}
	if inBubble(output, "", "") == "" {
		return failure{reason: waitsOutside}
	}
	return failure{kind: spin, reason: "it does not end soon on fake time"}
}

// inBubble returns the stacks of the bubble's goroutines whose state has a prefix, each from a mark on.
func inBubble(output, state, from string) string {
	var stacks strings.Builder
	for _, m := range goroutine.FindAllStringSubmatch(output, -1) {
		if strings.HasPrefix(m[1], state) && strings.Contains(m[1], "synctest bubble") && !strings.Contains(m[2], "synctest.Run(") {
			_, stack, _ := strings.Cut(m[2], from)
			stacks.WriteString(stack)
		}
	}
	return stacks.String()
}

// at gives a failure the first place in some stacks that is the module's or, failing that, anyone's.
func (s *suite) at(f failure, stacks string) failure {
	for _, prefix := range []string{s.Module.Dir, ""} {
		for _, m := range frame.FindAllStringSubmatch(stacks, -1) {
			if path := filepath.FromSlash(m[1]); strings.HasPrefix(path, prefix) {
				f.place = s.origin(path, m[2])
				return f
			}
		}
	}
	return f
}

// origin returns the place in the user's file that a line of a trial came from.
func (s *suite) origin(path, number string) place {
	line, _ := strconv.Atoi(number) // the patterns admit nothing else
	if tried := s.source.tried[path]; tried != nil {
		_, line = tried.Origins()(line)
	}
	return place{path, line}
}

// lastLogged returns what was logged last before the first failure.
func lastLogged(output string) []string {
	before, _, _ := strings.Cut(output, "--- FAIL")
	if all := logged.FindAllStringSubmatch(before, -1); all != nil {
		return all[len(all)-1]
	}
	return nil
}

// firstProblem returns a line that says what went wrong in a run.
func firstProblem(output string) string {
	if crash := crashed.FindString(output); crash != "" {
		return crash
	}
	if _, after, ok := strings.Cut(output, "\x16PASS\n"); ok { // TestMain has failed
		output = after
	}
	if m := lastLogged(output); m != nil && strings.TrimSpace(m[3]) != "" {
		return m[3]
	}
	if _, problem, ok := strings.Cut(output, "Error:"); ok { // as testify words it
		output = problem
	}
	line, rest, _ := strings.Cut(strings.TrimSpace(strings.ReplaceAll(output, "\x16", "")), "\n")
	line = strings.TrimSpace(line)
	if strings.HasSuffix(line, ":") {
		detail, _, _ := strings.Cut(strings.TrimSpace(rest), "\n")
		return line + " " + detail
	}
	return line
}
