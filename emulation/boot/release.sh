#!/bin/bash
# release.sh TREE FOLDER: from FOLDER/source, makes FOLDER/bundle and what it installs, FOLDER/built.
#
# pip takes many minutes in an emulator. So the bundle's installer runs once here, at full speed, on
# a throwaway layer over the guest's system and with no network. In the guest it finds that done.
set -euo pipefail
tree=$(readlink -f "${1:?usage: release.sh TREE FOLDER}")
cd "${2:?usage: release.sh TREE FOLDER}"

sed -i s/aarch64/x86_64/g source/systemd/bundle.sh
source/systemd/bundle.sh "$PWD/bundle" bookworm

mkdir layer work root
unshare --mount --net --pid --fork bash -es "$tree" <<'SCRIPT'
mount -t overlay -o "lowerdir=$1,upperdir=layer,workdir=work" overlay root
mount -t proc proc root/proc
mount --bind bundle root/mnt
env -i PATH=/usr/sbin:/usr/bin SYSTEMD_OFFLINE=1 chroot root /mnt/install.sh >/dev/null </dev/null
SCRIPT
mv layer/opt/pulsegate/releases built
rm -rf layer work root
