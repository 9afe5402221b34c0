#!/bin/sh
# Usage: serve.sh DIR AMQP_PORT EPMD_PORT DISTRIBUTION_PORT [PLUGIN]
# Runs RabbitMQ and an epmd of its own on loopback, until SIGTERM. All that they
# keep is in DIR, and DIR/more.conf may hold further settings.
set -eu
mkdir -p "$1"
cd "$1"
touch more.conf
{ echo "listeners.tcp.1 = 127.0.0.1:$2"; cat more.conf; } >rabbitmq.conf
echo "[${5-}]." >plugins
export HOME="$PWD" ERL_EPMD_ADDRESS=127.0.0.1 ERL_EPMD_PORT="$3" ERL_CRASH_DUMP_SECONDS=0 \
	RABBITMQ_NODENAME=test@localhost RABBITMQ_DIST_PORT="$4" RABBITMQ_CONFIG_FILE="$PWD/rabbitmq.conf" \
	RABBITMQ_MNESIA_BASE="$PWD/db" RABBITMQ_LOG_BASE="$PWD/log" RABBITMQ_LOGS=- RABBITMQ_PID_FILE="$PWD/pid" \
	RABBITMQ_ENABLED_PLUGINS_FILE="$PWD/plugins" \
	RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS='-kernel inet_dist_use_interface {127,0,0,1} -start_epmd false +sbwt none +sbwtdcpu none +sbwtdio none'

# RabbitMQ would leave a daemon behind if it found no epmd.
epmd &
epmd=$!
trap 'kill $epmd 2>/dev/null; wait' EXIT
until epmd -names >/dev/null 2>&1; do kill -0 $epmd; done

rabbitmq-server >&2 &
server=$!
trap 'kill $server' TERM INT
wait $server || wait $server # a signal ends the first wait
