# Needs no broker. bridgectl run forwards HTTP, and is stopped, killed and cut off
# from its target. Whatever it answered with 200 must arrive, in order.
ports: [in, monitor, link, out]
send: http://127.0.0.1:${in}/orders
receive: http://127.0.0.1:${out}/orders
count: 2000
ordered: true
quiet: 200ms

processes:
  - name: bridge
    run: bridgectl run --from http://:${in}/orders --to http://127.0.0.1:${link}/orders --monitor ${monitor} --store ${work}/bridge.db
    ready:
      http: http://127.0.0.1:${monitor}/api/v1/monitor/ready

links:
  - name: uplink
    listen: ${link}
    to: ${out}

faults:
  - {after: 500 sent, stop: bridge}
  - {after: 1000 sent, kill: bridge}
  - {after: 1500 sent, cut: uplink, for: 100ms}
