# Usage: dump.sh FOLDER SOURCE_PORT TARGET_PORT
# Writes what kcat finds in each topic: a record's key, timestamp and value on a line.
set -e
kcat -C -e -q -b "127.0.0.1:$2" -t orders -f '%k %T %s\n' >"$1/orders.txt"
kcat -C -e -q -b "127.0.0.1:$3" -t copies -f '%k %T %s\n' >"$1/copies.txt"
