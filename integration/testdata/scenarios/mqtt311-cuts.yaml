# Twenty cut links lose nothing over MQTT 3.1.1. The judge is a client that is not ours.
ports: [near, far, downlink, uplink]
send: mqtt://127.0.0.1:${near}/plant/line1?version=3.1.1
receive: exec:mosquitto_sub -V 311 -h 127.0.0.1 -p ${far} -q 1 -t 'plant/#'
count: 22000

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
        from: mqtt://127.0.0.1:${downlink}/plant/#?version=3.1.1
        to: mqtt://127.0.0.1:${uplink}?version=3.1.1

processes:
  - {name: near, run: "mosquitto -c ${work}/near.conf", ready: {output: running}}
  - {name: far, run: "mosquitto -c ${work}/far.conf", ready: {output: running}}
  - {name: bridge, run: "bridgectl run ${work}/routes.yaml", ready: {output: msg=ready}}

links:
  - {name: downlink, listen: "${downlink}", to: "${near}"}
  - {name: uplink, listen: "${uplink}", to: "${far}"}

faults:
  - {after: 1000 sent, every: 2000 sent, times: 10, until: 1200 sent, cut: uplink}
  - {every: 2000 sent, times: 10, until: 2200 sent, cut: downlink}
