package stage

import (
	"os"
	"syscall"
)

// Windows can only kill a process, so any other signal fails.
const freezeSignal, thawSignal syscall.Signal = -1, -2

func ownGroup() *syscall.SysProcAttr { return nil }

func signalGroup(p *os.Process, s syscall.Signal) error { return p.Signal(s) }
