# Passes. Mosquitto's own clients send and receive, one message a line, as any
# vendor's command could. The bridge between the two topics is killed twice.
ports: [broker]
send: exec:mosquitto_pub -h 127.0.0.1 -p ${broker} -q 1 -t in/orders -l
receive: exec:mosquitto_sub -h 127.0.0.1 -p ${broker} -q 1 -t 'out/#'
count: 3000

files:
  broker.conf: |
    listener ${broker} 127.0.0.1
    allow_anonymous true
    set_tcp_nodelay true
    max_queued_messages 100000
  routes.yaml: |
    store: ${work}/bridge.db
    routes:
      - id: orders
        from: mqtt://127.0.0.1:${broker}/in/#
        to: mqtt://127.0.0.1:${broker}/out/orders

processes:
  - {name: broker, run: "mosquitto -c ${work}/broker.conf", ready: {output: running}}
  - {name: bridge, run: "bridgectl run ${work}/routes.yaml", ready: {output: msg=ready}}

faults:
  - {every: 1000 sent, times: 2, kill: bridge}
