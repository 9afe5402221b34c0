# A bridge from Kafka to Kafka is killed 20 times, and loses nothing.
ports: [near, far]
send: kafka://127.0.0.1:${near}/orders
receive: kafka://127.0.0.1:${far}/copies
count: 21000
rate: 3000
order_by: key
timeout: 1m

files:
  routes.yaml: |
    routes:
      - id: copy
        from: kafka://127.0.0.1:${near}/orders?session_timeout=2s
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
  - name: bridge
    run: bridgectl run ${work}/routes.yaml --store ${work}/bridge.db --monitor :0
    ready: {output: msg=ready}

faults:
  - {every: 1000 sent, times: 20, kill: bridge}
  - after: 21000 received
    run: [sh, kcat/dump.sh, "${work}", "${near}", "${far}"]
