# Passes. The tester and the bridge speak MQTT 3.1.1, which has no headers, so each
# TID travels in its payload. The bridge is killed, and cut off from its target.
ports: [near, far, uplink]
send: mqtt://127.0.0.1:${near}/plant/line1?version=3.1.1
receive: mqtt://127.0.0.1:${far}/plant/#?version=3.1.1
count: 6000
ordered: true
subject: true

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
        from: mqtt://127.0.0.1:${near}/plant/#?version=3.1.1
        to: mqtt://127.0.0.1:${uplink}?version=3.1.1

processes:
  - {name: near, run: "mosquitto -c ${work}/near.conf", ready: {output: running}}
  - {name: far, run: "mosquitto -c ${work}/far.conf", ready: {output: running}}
  - {name: bridge, run: "bridgectl run ${work}/routes.yaml", ready: {output: msg=ready}}

links:
  - {name: uplink, listen: "${uplink}", to: "${far}"}

faults:
  - {after: 2000 sent, kill: bridge}
  - {after: 4000 sent, cut: uplink, until: 4500 sent}
