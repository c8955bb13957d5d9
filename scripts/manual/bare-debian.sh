#!/usr/bin/env bash
# Runs the README's two commands on the last commit, in a bare Debian that has only what the README
# asks for: Rust, which is copied from this machine, and a C compiler. It needs root and debootstrap.
set -euo pipefail
cd "$(dirname "$0")/../.."
# shellcheck source=scripts/lib/check.sh
source scripts/lib/check.sh

# The mounts exist only in the command's own namespace, so none outlives it.
inside() {
    unshare --mount --pid --fork --mount-proc=root/proc sh -c \
        'mount --rbind /dev root/dev && mount --rbind /sys root/sys && exec "$@"' - \
        chroot root env -i -C /lab HOME=/root PATH=/usr/local/bin:/usr/bin:/usr/sbin "$@"
}

run debootstrap --variant=minbase bookworm root
mkdir -p root/lab root/etc/ssl/certs
git -C "$repository" archive HEAD | tar -x -C root/lab
run inside apt-get install --yes gcc
cp -a "$(rustc --print sysroot)"/{bin,lib} root/usr/local
# rustup would have needed the trusted roots, as Cargo does.
cp /etc/ssl/certs/ca-certificates.crt root/etc/ssl/certs

inside scripts/race
inside scripts/test
echo "both commands work in a bare Debian"
