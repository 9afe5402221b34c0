tests: [e2e]
enable: [wall-clock]
