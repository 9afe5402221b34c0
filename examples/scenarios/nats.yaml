# Passes. bridgectl run joins the streams of two NATS servers, and is killed, stopped and cut
# off from each. A kill or a cut may cause duplicates, and nothing may be lost or reordered.
ports: [near, far, downlink, uplink]
send: nats://127.0.0.1:${near}/orders.created
receive: nats://127.0.0.1:${far}/orders.>?declare=COPIES
count: 20000
ordered: true

files:
  routes.yaml: |
    store: ${work}/bridge.db
    routes:
      - id: orders
        from: nats://127.0.0.1:${downlink}/orders.>?declare=ORDERS
        to: nats://127.0.0.1:${uplink}

processes:
  - name: near
    run: nats-server --addr 127.0.0.1 --port ${near} --jetstream --store_dir ${work}/near
    ready: {output: Server is ready}
  - name: far
    run: nats-server --addr 127.0.0.1 --port ${far} --jetstream --store_dir ${work}/far
    ready: {output: Server is ready}
  - name: bridge
    run: bridgectl run ${work}/routes.yaml
    ready: {output: msg=ready}

links:
  - name: downlink
    listen: ${downlink}
    to: ${near}
  - name: uplink
    listen: ${uplink}
    to: ${far}

faults:
  - {every: 2000 sent, times: 5, kill: bridge}
  - {after: 12000 sent, stop: bridge}
  - {after: 14000 sent, cut: uplink, until: 15000 sent}
  - {after: 17000 sent, cut: downlink, until: 18000 sent}
