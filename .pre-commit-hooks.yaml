- id: timingaudit
  name: timing audit
  description: Find waits that bypass the Clock or cannot be cancelled, and sleeps in tests.
  language: golang
  entry: timingaudit audit
  # Deleting a file or editing a list changes the verdict too, so audit the whole tree, always.
  pass_filenames: false
  always_run: true
