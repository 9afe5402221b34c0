enable: [hardcoded-duration, wall-clock]
strict: true
exclude:
  - examples/audit # fails on purpose, under lists of its own
