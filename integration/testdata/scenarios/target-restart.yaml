# The target broker restarts twice. That disconnects the recorder too, so a loss
# would show as inconclusive; only a pass proves that there was none.
ports: [near, far]
send: mqtt://127.0.0.1:${near}/plant/line1
receive: mqtt://127.0.0.1:${far}/plant/#
count: 15000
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
    persistence true
    persistence_location ${work}/
    # Started by root, it would otherwise become a user who cannot write there.
    user root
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
  - {every: 5000 sent, times: 2, until: 7000 sent, stop: far}
