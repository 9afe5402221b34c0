package clock

import "embed"

// Source holds this package and clocktest, for "bridgectl clock init" to copy. This
// file is not part of the copy.
//
//go:embed clock.go orreal.go real.go wait.go
//go:embed clocktest/fake.go clocktest/timeout.go clocktest/timer.go clocktest/trigger.go
var Source embed.FS
