#!/usr/bin/env bash
# Runs a throwaway PostgreSQL with the tables of shop.sql until it is stopped, and then deletes it.
# It listens on 127.0.0.1 at $PGPORT (5544), and admits only the account that shop.sql makes.
set -euo pipefail

programs=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -1)
[ -x "$programs/initdb" ] || { echo "PostgreSQL is missing. Install Debian's package postgresql." >&2; exit 1; }
export PGPORT=${PGPORT:-5544}
tables=$(cat "$(dirname "$0")/shop.sql")

folder=$(mktemp -d)
clean_up() {
  trap '' TERM INT HUP
  jobs -p | xargs -r kill -INT 2>/dev/null || true
  wait
  rm -rf "$folder"
}
trap clean_up EXIT
cd "$folder"

# PostgreSQL refuses to run as root.
as_owner=()
if [ "$(id -u)" = 0 ]; then
  chown postgres: .
  as_owner=(setpriv --reuid=postgres --regid=postgres --init-groups)
fi

"${as_owner[@]}" "$programs/initdb" -D data --username=admin --auth=trust --locale=C.UTF-8 --no-sync >/dev/null
echo "host postgres reader 127.0.0.1/32 scram-sha-256" >data/pg_hba.conf
# Single-user mode loads the tables before any client can connect.
"${as_owner[@]}" "$programs/postgres" --single -j -D data -c exit_on_error=on -c log_min_messages=fatal postgres <<<"$tables" >/dev/null
"${as_owner[@]}" "$programs/postgres" -D data -h 127.0.0.1 -k "" >log 2>&1 &
wait $! || { cat log >&2; exit 1; }
