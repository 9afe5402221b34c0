# Fails. The bridge is a NATS leaf node, which passes plain messages to its hub. It goes
# on taking them while its link is cut, and keeps none, so the report shows them as lost.
ports: [leaf, link, leafnodes, hub]
send: nats://127.0.0.1:${leaf}/orders.created?jetstream=false
receive: nats://127.0.0.1:${hub}/orders.>?jetstream=false
count: 3000

files:
  hub.conf: |
    listen: "127.0.0.1:${hub}"
    leafnodes {listen: "127.0.0.1:${leafnodes}", no_advertise: true}
  leaf.conf: |
    listen: "127.0.0.1:${leaf}"
    leafnodes {remotes: [{url: "nats://127.0.0.1:${link}"}]}

processes:
  - name: hub
    run: nats-server --config ${work}/hub.conf
    ready: {output: Server is ready}
  - name: leaf
    run: nats-server --config ${work}/leaf.conf
    ready: {output: Leafnode connection created}

links:
  - name: uplink
    listen: ${link}
    to: ${leafnodes}

faults:
  - {after: 1000 received, cut: uplink, until: 2000 sent}
