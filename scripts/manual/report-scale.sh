#!/bin/bash
# Checks that `netbench report` takes under 10 s and 500 MB for a million samples.
# Run it from the repository root, after a release build. It needs GNU time.
set -euo pipefail
# shellcheck source=scripts/lib/netbench.sh
source scripts/lib/netbench.sh

# 30 handshakes on two links, with every column filled.
head -n 1 "$repository/netbench-report/tests/fixtures/results/samples.csv" | cut -d, -f1-20 >samples.csv
awk 'BEGIN {
    for (row = 0; row < 1000000; row++) {
        rtt = row % 60 < 30 ? 30.9 : 195.5
        time = 2 * rtt + (row % 30) * 10 * (1 + rand() / 10)
        printf "optls/scheme-%d+pregen,%s,10,0,%d,ok,%.6f,%.6f,%.6f,1100,1900,%.6f,512,922,%.6f,%.6f,7,6,0,%.6f\n",
            row % 30, rtt, row / 60, time, time + 0.1, time + rtt, 99 * rand(), 99 * rand(), 99 * rand(), rand()
    }
}' >>samples.csv

/usr/bin/time -f '%e %M' -o cost "$NETBENCH" report . --out out >/dev/null
read -r seconds kilobytes <cost
echo "a million samples: $seconds s, $((kilobytes / 1000)) MB"
[[ ${seconds%.*} -lt 10 && $kilobytes -lt 500000 ]]
