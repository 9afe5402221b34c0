package transport

// An Address is what a transport has made of its URL.
type Address struct {
	// Identity is equal for two URLs exactly when they name the same place for
	// messages. It leaves out credentials and the parameters that only tune, but
	// it may hold a secret, such as a webhook's path, so it is never shown.
	Identity string
	// Display names the place in logs and reports. It holds no secret.
	Display string

	// Server is equal for a target and a source if the source may get what is sent
	// to the target. It is empty where that cannot be told.
	Server string
	// Subject is the one under which a target sends everything, if it has one.
	Subject string
	// Receives tests whether a source gets a subject. If it is nil, the source gets all.
	Receives func(subject string) bool
	// Direct is a second Server of a source, from which it gets every subject, as a
	// queue that is bound to an exchange also gets what is sent straight to it.
	Direct string
}

// Feeds returns nil if a source can get nothing that is sent to the target at a.
// Otherwise it returns a test of a message's subject, which holds for "" if it
// holds for all.
func (a Address) Feeds(source Address) func(subject string) bool {
	switch {
	case a.Server == "" || a.Server != source.Server && a.Server != source.Direct:
		return nil
	case a.Server == source.Direct || source.Receives == nil || a.Subject != "" && source.Receives(a.Subject):
		return func(string) bool { return true }
	case a.Subject != "":
		return nil
	}
	return func(subject string) bool { return subject != "" && source.Receives(subject) }
}
