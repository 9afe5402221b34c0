# Twenty graceful restarts lose, duplicate and reorder nothing. In the first ten,
# traffic pauses for the start; in the others it flows throughout.
ports: [near, far]
send: mqtt://127.0.0.1:${near}/plant/line1
receive: mqtt://127.0.0.1:${far}/plant/#
count: 42000
no_duplicates: true
ordered: true

files:
  near.conf: |
    listener ${near} 127.0.0.1
    allow_anonymous true
    set_tcp_nodelay true
    max_queued_messages 100000
  far.conf: |
    listener ${far} 127.0.0.1
    allow_anonymous true
    set_tcp_nodelay true
    max_queued_messages 100000
  routes.yaml: |
    store: ${work}/bridge.db
    routes:
      - id: plant
        from: mqtt://127.0.0.1:${near}/plant/#
        to: mqtt://127.0.0.1:${far}

processes:
  - {name: near, run: "mosquitto -c ${work}/near.conf", ready: {output: running}}
  - {name: far, run: "mosquitto -c ${work}/far.conf", ready: {output: running}}
  - {name: bridge, run: "bridgectl run ${work}/routes.yaml", ready: {output: msg=ready}}

faults:
  - {every: 2000 sent, times: 10, until: 2500 sent, stop: bridge}
  - {after: 22000 sent, every: 2000 sent, times: 10, stop: bridge}
