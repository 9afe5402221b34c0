//go:build unix

package stage

import (
	"os"
	"syscall"
)

const freezeSignal, thawSignal = syscall.SIGSTOP, syscall.SIGCONT

// ownGroup gives a process a group of its own, so that its children get its
// signals and it does not get the terminal's.
func ownGroup() *syscall.SysProcAttr { return dieWithUs(&syscall.SysProcAttr{Setpgid: true}) }

func signalGroup(p *os.Process, s syscall.Signal) error { return syscall.Kill(-p.Pid, s) }
