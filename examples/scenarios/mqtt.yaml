# Passes. bridgectl run joins two brokers, and is killed, stopped and cut off from
# each. A kill or a cut may cause duplicates, and nothing may be lost or reordered.
ports: [near, far, downlink, uplink]
send: mqtt://127.0.0.1:${near}/plant/line1
receive: mqtt://127.0.0.1:${far}/plant/#
count: 20000
ordered: true

files:
  near.conf: |
    listener ${near} 127.0.0.1
    allow_anonymous true
    set_tcp_nodelay true
    # The backlog of a bridge that is away waits here.
    max_queued_messages 100000
  far.conf: |
    listener ${far} 127.0.0.1
    allow_anonymous true
    set_tcp_nodelay true
  routes.yaml: |
    store: ${work}/bridge.db
    routes:
      - id: plant
        from: mqtt://127.0.0.1:${downlink}/plant/#
        to: mqtt://127.0.0.1:${uplink}

processes:
  - name: near
    run: mosquitto -c ${work}/near.conf
    ready: {output: running}
  - name: far
    run: mosquitto -c ${work}/far.conf
    ready: {output: running}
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
