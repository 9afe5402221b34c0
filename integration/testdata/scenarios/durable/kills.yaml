# Fifty SIGKILLs lose nothing that the outbox has acknowledged. The three series
# have prime periods, so the gaps between kills are irregular.
ports: [broker]
send: mqtt://127.0.0.1:${broker}/plant/line1
receive: mqtt://127.0.0.1:${broker}/copy
count: 16000
rate: 3000
window: 16000
timeout: 30s
ordered: true

files:
  broker.conf: |
    listener ${broker} 127.0.0.1
    allow_anonymous true
    set_tcp_nodelay true
    max_queued_messages 1000000
  routes.yaml: |
    store: ${STORE}
    lease_ttl: 1s
    routes:
      - id: plant
        from: mqtt://127.0.0.1:${broker}/plant/#
        to: mqtt://127.0.0.1:${broker}/copy
        delivery: shared_outbox

processes:
  - {name: broker, run: "mosquitto -c ${work}/broker.conf", ready: {output: running}}
  - {name: bridge, run: "bridgectl run ${work}/routes.yaml", ready: {output: msg=ready}}

faults:
  - {every: 751 sent, times: 20, kill: bridge}
  - {every: 887 sent, times: 17, kill: bridge}
  - {every: 1163 sent, times: 13, kill: bridge}
