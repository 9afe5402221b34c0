//go:build unix

package gotool

import (
	"os/exec"
	"syscall"
)

// isolate gives a command a process group, which is killed by end, or when this process dies in
// any way. A shell leads the group, and does that once its input is closed.
func isolate(cmd *exec.Cmd) (end func(), err error) {
	leader := exec.Command("/bin/sh", "-c", "read line; kill -s KILL 0")
	leader.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	input, err := leader.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := leader.Start(); err != nil {
		return nil, err
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: leader.Process.Pid}
	cmd.Cancel = input.Close
	return func() {
		input.Close()
		_ = leader.Wait() // it has killed itself
	}, nil
}
