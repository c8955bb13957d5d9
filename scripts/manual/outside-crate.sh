#!/usr/bin/env bash
# Builds rustls-optls/examples/fetch.rs as a crate outside the repository, which depends on the
# last commit by a git URL, and has it fetch a page over OPTLS. It builds from cold.
# BIN names a folder that already holds certgen and optls.
set -euo pipefail
cd "$(dirname "$0")/../.."
[[ -n ${BIN:-} ]] || cargo build --release
# shellcheck source=scripts/lib/check.sh
source scripts/lib/check.sh

cargo new --quiet --vcs none outside
cd outside
cp "$repository/rustls-optls/examples/fetch.rs" src/main.rs
cargo add --quiet rustls-optls --git "file://$repository" --rev "$(git -C "$repository" rev-parse HEAD)"
cargo add --quiet tokio --features io-util,macros,net,rt-multi-thread
cargo build --quiet

certgen chain --leaf ctidh-p2048 --out pki
serve optls server --cert pki/cert.pem --key pki/key.pem --listen 127.0.0.1:0

cargo run --quiet -- "127.0.0.1:$port" pki/root.pem optls/ctidh-p2048 | tee response
grep -q '^HTTP/1.1 200' response
grep -q '^handshake: optls/ctidh-p2048$' response
lines=$(wc -l <src/main.rs)
echo "$lines lines fetched the page"
((lines < 40))
