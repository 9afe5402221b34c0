# Needs no broker. bridgectl run stores what it accepts, while its target refuses,
# answers late, and is behind a link that is slow or loses its replies.
ports: [in, link, out]
send: http://127.0.0.1:${in}/orders
receive: http://127.0.0.1:${out}/orders
count: 600
quiet: 200ms

files:
  routes.yaml: |
    store: ${work}/bridge.db
    routes:
      - id: orders
        from: http://127.0.0.1:${in}/orders
        to: http://127.0.0.1:${link}/orders
        delivery: shared_outbox

processes:
  - name: bridge
    run: bridgectl run ${work}/routes.yaml
    ready: {output: msg=ready}

links:
  - name: uplink
    listen: ${link}
    to: ${out}

faults:
  - {after: 100 sent, answer: 503, for: 200ms}
  - {after: 200 sent, answer: 100ms, for: 200ms}
  - {after: 300 sent, slow: uplink, latency: 20ms, rate: 64KiB, for: 200ms}
  - {after: 400 sent, lose_replies: uplink, for: 200ms}
  # This status blames the message, so what gets it is a dead letter, and is not owed.
  - {after: 500 sent, answer: 422, for: 100ms}
