# Sourced in place of check.sh by the scripts that check netbench. NETBENCH names the program, if it
# is not the one in BIN.
# shellcheck shell=bash

NETBENCH=$(realpath -m "${NETBENCH:-${BIN:-target/release}/netbench}")
export NETBENCH
[[ -x $NETBENCH ]] || { echo "error: no $NETBENCH; run cargo build --release" >&2; exit 1; }
# shellcheck source=scripts/lib/check.sh
source scripts/lib/check.sh

# The handshakes whose time is nearly all the link's, so that they test the link.
cat >plan.toml <<'PLAN'
handshakes = [
    "tls/x25519/ed25519",
    "tls/kyber512/falcon512",
    "tls/kyber512/dilithium2",
    "kemtls/kyber512",
]
links = ["continental", "transatlantic"]
samples = 15
PLAN

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

# require COMMAND DEBIAN-PACKAGE
require() {
    command -v "$1" >/dev/null || fail "$1 is missing; apt-get install --no-install-recommends $2"
}

# results SUBCOMMAND ARGUMENT... checks result folders.
results() {
    python3 "$repository/scripts/lib/netbench_results.py" "$@"
}
