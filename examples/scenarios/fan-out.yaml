# One Mosquitto bridges two topics to two others. Each of those must get every
# message of both topics, and has a verdict of its own.
ports: [edge, cloud, archive]
send:
  - mqtt://127.0.0.1:${edge}/plant/line1
  - mqtt://127.0.0.1:${edge}/plant/line2
receive:
  - name: cloud
    url: mqtt://127.0.0.1:${cloud}/plant/#
    subject: true
  - name: archive
    url: mqtt://127.0.0.1:${archive}/old/plant/#
    no_duplicates: true
count: 2000
ordered: true
quiet: 200ms

files:
  cloud.conf: |
    listener ${cloud} 127.0.0.1
    allow_anonymous true
  archive.conf: |
    listener ${archive} 127.0.0.1
    allow_anonymous true
  edge.conf: |
    listener ${edge} 127.0.0.1
    allow_anonymous true

    connection cloud
    address 127.0.0.1:${cloud}
    bridge_protocol_version mqttv50
    topic plant/# out 1

    connection archive
    address 127.0.0.1:${archive}
    bridge_protocol_version mqttv50
    topic plant/# out 1 "" old/

processes:
  - {name: cloud-broker, run: "mosquitto -c ${work}/cloud.conf", ready: {output: running}}
  - {name: archive-broker, run: "mosquitto -c ${work}/archive.conf", ready: {output: running}}
  - {name: edge-broker, run: "mosquitto -c ${work}/edge.conf", ready: {output: running}}
