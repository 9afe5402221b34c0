package stage

import "syscall"

// Windows can only kill a process, so any other signal fails.
const freezeSignal, thawSignal syscall.Signal = -1, -2
