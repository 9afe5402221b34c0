# Fails. While its far side is away, Mosquitto's own bridge acknowledges every
# message, and keeps only the 1,000 that its queue takes by default.
ports: [near, link, far]
send: mqtt://127.0.0.1:${near}/plant/line1
receive: mqtt://127.0.0.1:${far}/plant/#
count: 3000

files:
  far.conf: |
    listener ${far} 127.0.0.1
    allow_anonymous true
  near.conf: |
    listener ${near} 127.0.0.1
    allow_anonymous true

    connection uplink
    address 127.0.0.1:${link}
    bridge_protocol_version mqttv50
    # Each attempt to reconnect makes room for 20 more, so none must fall within the fault.
    restart_timeout 6
    topic plant/# out 1

processes:
  - name: far
    run: mosquitto -c ${work}/far.conf
    ready: {output: running}
  - name: near
    run: mosquitto -c ${work}/near.conf
    ready: {output: running}

links:
  - name: uplink
    listen: ${link}
    to: ${far}

faults:
  # Until Mosquitto notices the cut, it holds a few messages outside its queue.
  - {after: 0 sent, cut: uplink, for: 300ms, restore: false}
  - {after: 0 sent, cut: uplink, until: 3000 sent}
