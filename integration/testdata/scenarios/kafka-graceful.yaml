# Two instances share a group, and are stopped in turn. No rebalance repeats a message.
ports: [near, far]
send: kafka://127.0.0.1:${near}/orders
receive: kafka://127.0.0.1:${far}/copies
count: 11000
order_by: key
timeout: 1m
no_duplicates: true

files:
  routes.yaml: |
    routes:
      - id: copy
        from: kafka://127.0.0.1:${near}/orders?session_timeout=10s
        to: kafka://127.0.0.1:${far}/copies

processes:
  - name: near
    run: go run ../../../examples/fakekafka -listen 127.0.0.1:${near} orders
    ready: {output: ready}
    timeout: 5m
  - name: far
    run: go run ../../../examples/fakekafka -listen 127.0.0.1:${far} copies
    ready: {output: ready}
    timeout: 5m
  - name: one
    run: bridgectl run ${work}/routes.yaml --store ${work}/one.db --monitor :0
    ready: {output: msg=ready}
  - name: two
    run: bridgectl run ${work}/routes.yaml --store ${work}/two.db --monitor :0
    ready: {output: msg=ready}

faults:
  - {after: 1000 sent, every: 2000 sent, times: 5, stop: one}
  - {after: 2000 sent, every: 2000 sent, times: 5, stop: two}
  - after: 11000 received
    run: [sh, kcat/dump.sh, "${work}", "${near}", "${far}"]
