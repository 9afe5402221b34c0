# Two instances share an exclusive route, which the first owns. Each test adds its faults.
ports: [broker]
send: mqtt://127.0.0.1:${broker}/plant/line1
receive: mqtt://127.0.0.1:${broker}/copy
count: 6000
rate: 3000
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
    lease_ttl: ${TTL}
    routes:
      - id: plant
        from: mqtt://127.0.0.1:${broker}/plant/#?keepalive=41s
        to: mqtt://127.0.0.1:${broker}/copy
        delivery: shared_outbox
        exclusive: true

processes:
  - {name: broker, run: "mosquitto -c ${work}/broker.conf", ready: {output: running}}
  - {name: first, run: "bridgectl run ${work}/routes.yaml --instance first", ready: {output: msg=ready}}
  - {name: second, run: "bridgectl run ${work}/routes.yaml --instance second", ready: {output: standing by}}

faults: ${FAULTS}
