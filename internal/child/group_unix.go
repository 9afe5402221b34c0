//go:build unix

package child

import (
	"os"
	"syscall"
)

// OwnGroup gives a process a group of its own, so that its children get its
// signals and it does not get the terminal's.
func OwnGroup() *syscall.SysProcAttr { return dieWithUs(&syscall.SysProcAttr{Setpgid: true}) }

// Signal sends a signal to a process and its group.
func Signal(p *os.Process, s syscall.Signal) error { return syscall.Kill(-p.Pid, s) }
