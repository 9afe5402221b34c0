# Ten minutes through one bridge process, which is never restarted so that a leak adds
# up: a direct route into an exclusive one with an outbox, under cuts, stalls and reloads.
ports: [near, far, downlink, uplink]
send: mqtt://127.0.0.1:${near}/in
receive: mqtt://127.0.0.1:${far}/out
count: 1200000
rate: 2000
ordered: true
timeout: 1m

files:
  near.conf: |
    listener ${near} 127.0.0.1
    allow_anonymous true
    max_queued_messages 1000000
  far.conf: |
    listener ${far} 127.0.0.1
    allow_anonymous true
    max_queued_messages 1000000
  routes.yaml: |
    monitor: ${SOAK_MONITOR}
    store: ${work}/bridge.db
    routes:
      - id: direct
        from: mqtt://127.0.0.1:${downlink}/in
        steps: [{set_header: {revision: r}}]
        to: mqtt://127.0.0.1:${downlink}/middle
      - id: durable
        from: mqtt://127.0.0.1:${downlink}/middle
        steps: [{set_header: {revision: r}}]
        to: mqtt://127.0.0.1:${uplink}/out
        delivery: shared_outbox
        exclusive: true

processes:
  - {name: near, run: "mosquitto -c ${work}/near.conf", ready: {output: running}}
  - {name: far, run: "mosquitto -c ${work}/far.conf", ready: {output: running}}
  - {name: bridge, run: "bridgectl run ${work}/routes.yaml", ready: {output: msg=ready}}

links:
  - {name: downlink, listen: "${downlink}", to: "${near}"}
  - {name: uplink, listen: "${uplink}", to: "${far}"}

faults:
  - {after: 5000 sent, every: 40000 sent, times: 30, cut: downlink, for: 1s}
  - {after: 15000 sent, every: 40000 sent, times: 30, run: [sed, -i, "s/revision: r/revision: rr/", "${work}/routes.yaml"]}
  - {after: 25000 sent, every: 40000 sent, times: 30, cut: uplink, for: 1s}
  - {after: 35000 sent, every: 40000 sent, times: 30, stall: uplink, for: 1s}
