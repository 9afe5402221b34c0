# RabbitMQ's MQTT plugin turns the topic plant/a into the routing key plant.a.
ports: [mqtt, amqp, epmd, distribution]
send: mqtt://127.0.0.1:${mqtt}/plant/a
receive: amqp://127.0.0.1:${amqp}?exchange=amq.topic
count: 500
quiet: 200ms
timeout: 1m
expect_subject: replace(subject, "/", ".")

files:
  more.conf: |
    mqtt.listeners.tcp.1 = 127.0.0.1:${mqtt}

processes:
  - name: broker
    run: [sh, serve.sh, "${work}", "${amqp}", "${epmd}", "${distribution}", rabbitmq_mqtt]
    ready: {output: Server startup complete}
    timeout: 5m
