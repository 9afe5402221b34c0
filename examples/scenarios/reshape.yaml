# Needs no broker. The route passes on every third message, inside an envelope.
# The others must not arrive, even when the bridge is killed.
ports: [in, out]
send: http://127.0.0.1:${in}/orders
receive: http://127.0.0.1:${out}/orders
count: 600
quiet: 200ms
expect_if: payload.n % 3 == 0
unwrap: [field:data]

files:
  routes.yaml: |
    store: ${work}/bridge.db
    routes:
      - id: orders
        from: http://127.0.0.1:${in}/orders
        to: http://127.0.0.1:${out}/orders
        steps:
          - filter: payload.n % 3 == 0
          - transform: '{data: payload}'

processes:
  - {name: bridge, run: "bridgectl run ${work}/routes.yaml", ready: {output: msg=ready}}

faults:
  - {after: 300 sent, kill: bridge}
