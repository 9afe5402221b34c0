# A changed route file is renamed into place. The rate keeps the traffic flowing
# until well after the reload, and the header tells which route carried a message.
ports: [near, far]
send: mqtt://127.0.0.1:${near}/plant/line1
receive: mqtt://127.0.0.1:${far}/plant/#
count: 40000
rate: 15000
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
        steps: [{set_header: {revision: old}}]
        to: mqtt://127.0.0.1:${far}
  next.yaml: |
    store: ${work}/bridge.db
    routes:
      - id: plant
        from: mqtt://127.0.0.1:${near}/plant/#
        steps: [{set_header: {revision: new}}]
        to: mqtt://127.0.0.1:${far}

processes:
  - {name: near, run: "mosquitto -c ${work}/near.conf", ready: {output: running}}
  - {name: far, run: "mosquitto -c ${work}/far.conf", ready: {output: running}}
  - {name: bridge, run: "bridgectl run ${work}/routes.yaml", ready: {output: msg=ready}}

faults:
  - {after: 2000 sent, run: "mv ${work}/next.yaml ${work}/routes.yaml"}
