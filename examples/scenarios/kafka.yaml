# Passes. Two instances of bridgectl run share a consumer group, and each is stopped
# and killed. Nothing may be lost, and keys and tombstones must survive.
# The broker is a fake one, so this needs only Go.
ports: [broker]
send: kafka://127.0.0.1:${broker}/orders
receive: kafka://127.0.0.1:${broker}/copies
count: 6000
rate: 1000
traffic: mixed
size: 1KiB
order_by: key
timeout: 1m

files:
  routes.yaml: |
    routes:
      - id: copy
        from: kafka://127.0.0.1:${broker}/orders?session_timeout=3s
        to: kafka://127.0.0.1:${broker}/copies

processes:
  - name: broker
    run: go run ../fakekafka -listen 127.0.0.1:${broker} orders copies
    ready: {output: ready}
    timeout: 5m
  - name: one
    run: bridgectl run ${work}/routes.yaml --store ${work}/one.db --monitor :0
    ready: {output: msg=ready}
  - name: two
    run: bridgectl run ${work}/routes.yaml --store ${work}/two.db --monitor :0
    ready: {output: msg=ready}

faults:
  - {after: 1000 sent, stop: one}
  - {after: 2000 sent, stop: two}
  - {after: 3000 sent, kill: one}
  - {after: 5000 sent, kill: two}
