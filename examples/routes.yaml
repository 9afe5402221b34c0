# Check this file with `bridgectl validate`, and start it with `bridgectl run`.
monitor: 127.0.0.1:8081
store: bridge.db
shutdown_timeout: 25s

routes:
  # Passes on the orders that are not tests, with their region added.
  - id: orders
    from: http://127.0.0.1:8080/orders
    steps:
      - filter: payload.test != true
      - set_header:
          region: eu
          order-id: {expr: payload.id}
      - transform: 'merge(payload, {region: headers.region})'
    to: http://127.0.0.1:9090/orders

  # Sends each event to two targets, at most 100 a second, in order for each device.
  - id: events
    from: http://127.0.0.1:8080/events?max_body=64KiB
    concurrency: 8
    ordering_key: headers["device-id"]
    steps:
      - stop: headers["event-type"] == "heartbeat"
      - remove_header: [user-agent, x-forwarded-for]
      - throttle: 100/s
    to:
      - http://127.0.0.1:9090/events
      - http://127.0.0.1:9091/archive#timeout=5s
