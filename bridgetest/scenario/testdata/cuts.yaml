ports: [near, far]
links:
  - name: uplink
    listen: ${near}
    to: ${far}
faults:
  - {every: 100 sent, times: 2, cut: uplink}
