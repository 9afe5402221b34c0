package driver

// FeedsIf implements [transport.Feeder] where a message's subject has no say in where it goes.
func FeedsIf(same bool) func(subject string) bool {
	if !same {
		return nil
	}
	return func(string) bool { return true }
}
