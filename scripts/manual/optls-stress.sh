#!/usr/bin/env bash
# Floods an `optls server` on loopback with 200 eager clients and 500 stalled connections, and then
# runs 10,000 handshakes of which a third break off. It takes a few minutes, on a quiet machine.
#
#   scripts/manual/optls-stress.sh [HANDSHAKE for the 10,000, by default optls/ctidh-512+reuse]
#
# The clients share the server's cores. They reuse their key, which spares the server nothing.
# BIN names a folder that already holds the server.
set -euo pipefail
cd "$(dirname "$0")/../.."

[[ -n ${BIN:-} ]] || cargo build --release
cargo build --workspace --example stress
stress() { target/debug/examples/stress "${BIN:-target/release}/optls" "$@"; }

stress flood optls/ctidh-p2048+reuse
# The default queue holds all 200. This one makes the server refuse most of them.
stress flood optls/ctidh-p2048+reuse --max-queued 16
stress churn "${1:-optls/ctidh-512+reuse}"
