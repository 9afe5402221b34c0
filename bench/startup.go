package main

// startupSuite shows what linking every transport and store costs a command.
func startupSuite(t *table, dir string) error {
	return t.compare("no input", 41,
		command("`bridgectl version`", dir, 0, "bridgectl", "version"),
		command("`timingaudit version`", dir, 0, "timingaudit", "version"))
}
