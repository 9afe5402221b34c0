# Ten SIGKILLs of the bridge, a restart of the broker and a SIGKILL of it lose nothing.
ports: [amqp, epmd, distribution]
send: amqp://127.0.0.1:${amqp}/near?declare=classic
receive: amqp://127.0.0.1:${amqp}/far?declare=quorum
count: 20000
timeout: 2m

files:
  routes.yaml: |
    store: ${work}/bridge.db
    routes:
      - id: first
        from: amqp://127.0.0.1:${amqp}/near?declare=classic
        to: amqp://127.0.0.1:${amqp}/between?declare=quorum
      - id: second
        from: amqp://127.0.0.1:${amqp}/between?declare=quorum
        to: amqp://127.0.0.1:${amqp}/far?declare=quorum

processes:
  - name: broker
    run: [sh, serve.sh, "${work}/rabbitmq", "${amqp}", "${epmd}", "${distribution}"]
    ready: {output: Server startup complete}
    timeout: 5m
  - {name: bridge, run: "bridgectl run ${work}/routes.yaml", ready: {output: msg=ready}}

faults:
  - {every: 1000 sent, times: 10, until: 1200 sent, kill: bridge}
  - {after: 13000 sent, stop: broker}
  - {after: 17000 sent, kill: broker}
