# The target takes nothing for three keepalives, while a backlog builds up.
ports: [near, far, downlink, uplink]
send: mqtt://127.0.0.1:${near}/plant/line1
receive: mqtt://127.0.0.1:${far}/plant/#
count: 12000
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
        from: mqtt://127.0.0.1:${downlink}/plant/#?keepalive=2s
        to: mqtt://127.0.0.1:${uplink}?keepalive=2s

processes:
  - {name: near, run: "mosquitto -c ${work}/near.conf", ready: {output: running}}
  - {name: far, run: "mosquitto -c ${work}/far.conf", ready: {output: running}}
  - {name: bridge, run: "bridgectl run ${work}/routes.yaml", ready: {output: msg=ready}}

links:
  - {name: downlink, listen: "${downlink}", to: "${near}"}
  - {name: uplink, listen: "${uplink}", to: "${far}"}

faults:
  - {after: 3000 sent, until: 9000 sent, for: 6s, stall: uplink}
