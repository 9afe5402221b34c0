# Each connection is cut three times, with messages on their way.
ports: [near, far, downlink, uplink]
send: mqtt://127.0.0.1:${near}/plant/line1
receive: mqtt://127.0.0.1:${far}/plant/#
count: 21000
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
        from: mqtt://127.0.0.1:${downlink}/plant/#
        to: mqtt://127.0.0.1:${uplink}

processes:
  - {name: near, run: "mosquitto -c ${work}/near.conf", ready: {output: running}}
  - {name: far, run: "mosquitto -c ${work}/far.conf", ready: {output: running}}
  - {name: bridge, run: "bridgectl run ${work}/routes.yaml", ready: {output: msg=ready}}

links:
  - {name: downlink, listen: "${downlink}", to: "${near}"}
  - {name: uplink, listen: "${uplink}", to: "${far}"}

faults:
  - {after: 3000 sent, every: 6000 sent, times: 3, until: 4000 sent, cut: uplink}
  - {every: 6000 sent, times: 3, until: 7000 sent, cut: downlink}
