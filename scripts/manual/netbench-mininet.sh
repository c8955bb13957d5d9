#!/bin/bash
# A plan through Mininet agrees with the same plan in plain namespaces, within 2% or 1 ms.
set -euo pipefail
# shellcheck source=scripts/lib/netbench.sh
source scripts/lib/netbench.sh
require mnexec mininet

"$NETBENCH" run plan.toml --emulator mininet --out mininet
results complete mininet mininet
"$NETBENCH" run plan.toml --out namespaces --quiet >/dev/null
results agree namespaces mininet 2 1
