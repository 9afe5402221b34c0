# Each broker advertises its link, so a cut stops every client. Some cuts outlast the
# session, and a stall of the target outlasts several. Nothing is lost.
ports: [near, far, downlink, uplink]
send: kafka://127.0.0.1:${downlink}/orders
receive: kafka://127.0.0.1:${uplink}/copies
count: 23000
rate: 3000
order_by: key
timeout: 1m

files:
  routes.yaml: |
    routes:
      - id: copy
        from: kafka://127.0.0.1:${downlink}/orders?session_timeout=2s
        to: kafka://127.0.0.1:${uplink}/copies

processes:
  - name: near
    run: go run ../../../examples/fakekafka -listen 127.0.0.1:${near} -advertise 127.0.0.1:${downlink} orders
    ready: {output: ready}
    timeout: 5m
  - name: far
    run: go run ../../../examples/fakekafka -listen 127.0.0.1:${far} -advertise 127.0.0.1:${uplink} copies
    ready: {output: ready}
    timeout: 5m
  - name: bridge
    run: bridgectl run ${work}/routes.yaml --store ${work}/bridge.db --monitor :0
    ready: {output: msg=ready}

links:
  - name: downlink
    listen: ${downlink}
    to: ${near}
  - name: uplink
    listen: ${uplink}
    to: ${far}

faults:
  - {after: 1000 sent, every: 1000 sent, times: 9, cut: downlink, for: 100ms}
  - {after: 10000 sent, every: 1000 sent, times: 9, cut: uplink, for: 100ms}
  - {after: 19000 sent, cut: downlink, for: 4s}
  - {after: 20000 sent, cut: uplink, for: 4s}
  - {after: 21000 sent, lose_replies: uplink, for: 500ms}
  - {after: 22000 sent, stall: uplink, for: 6s}
  - after: 23000 received
    run: [sh, kcat/dump.sh, "${work}", "${near}", "${far}"]
