package transport

// Display returns a target's name as logs and reports show it.
func Display(name string) string { return name }
