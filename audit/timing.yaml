enable: [hardcoded-duration, wall-clock]
strict: true
exclude:
  - examples/audit # fails on purpose, under lists of its own
  - examples/debt # the tutorial has its reader fix it
