package child

import (
	"os"
	"syscall"
)

// OwnGroup returns nil, since Windows has no such groups.
func OwnGroup() *syscall.SysProcAttr { return nil }

// Signal sends a signal to a process. Windows can only kill one, so any other signal fails.
func Signal(p *os.Process, s syscall.Signal) error { return p.Signal(s) }
