#!/bin/bash
# Two runs of the quick plan agree within 1% on the TLS and KEMTLS medians, and so does a run that
# has no samples side by side. It needs a quiet machine, and takes about five minutes.
set -euo pipefail
# shellcheck source=scripts/lib/netbench.sh
source scripts/lib/netbench.sh

for name in first second; do
    SECONDS=0
    "$NETBENCH" run --out "$name" --quiet >/dev/null
    echo "the $name run took $SECONDS s"
    results complete "$name" ""
done
results agree first second 1 0

"$NETBENCH" run plan.toml --one-at-a-time --out one-at-a-time --quiet >/dev/null
results agree one-at-a-time first 1 0
