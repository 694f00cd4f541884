#!/bin/bash
# system.sh FOLDER: Debian Bookworm for amd64 as a tree, with what Raspberry Pi OS would bring.
set -euo pipefail
tree=${1:?usage: system.sh FOLDER}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
chmod 755 "$scratch"
packages=(
    linux-image-amd64 initramfs-tools systemd-sysv udev kmod dbus procps tzdata
    python3-venv python3-numpy python3-gi gir1.2-fprint-2.0
)

# Makes a package of the Python modules in a folder, for the two that only Raspberry Pi OS has.
package() {
    local root=$scratch/$1.root
    mkdir -p "$root/DEBIAN" "$root/usr/lib/python3"
    mv "$scratch/$1" "$root/usr/lib/python3/dist-packages"
    printf '%s\n' "Package: $1" 'Version: 0' 'Architecture: amd64' 'Maintainer: Pulsegate' \
        'Description: stands for the package of Raspberry Pi OS' >"$root/DEBIAN/control"
    dpkg-deb --build --root-owner-group -Znone "$root" "$scratch/$1.deb" >/dev/null
}

"${PYTHON:-python3}" -m pip install --quiet --disable-pip-version-check --only-binary=:all: \
    --python-version 3.11 --platform manylinux_2_34_x86_64 \
    --target "$scratch/python3-rpi-lgpio" rpi-lgpio
package python3-rpi-lgpio
mkdir "$scratch/python3-picamera2"
touch "$scratch/python3-picamera2/picamera2.py"
package python3-picamera2

# The initial RAM disk needs only the root disk's drivers, and is not worth compressing much.
settings=$scratch/settings
mkdir -p "$settings/etc/initramfs-tools/conf.d" "$settings/usr/share/initramfs-tools/modules.d"
printf '%s\n' MODULES=list COMPRESS=gzip COMPRESSLEVEL=1 RESUME=none \
    >"$settings/etc/initramfs-tools/conf.d/guest"
printf '%s\n' virtio_pci virtio_blk ext4 crc32c_generic \
    >"$settings/usr/share/initramfs-tools/modules.d/guest"

# shellcheck disable=SC2016 # apt and mmdebstrap expand these themselves
{
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
    mmdebstrap --quiet --variant=apt --arch=amd64 --include="${packages[*]}" \
        --dpkgopt='path-exclude=/usr/share/doc/*' --dpkgopt='path-exclude=/usr/share/locale/*' \
        --essential-hook="cp -r '$settings/.' \"\$1\"" \
        --customize-hook="cp '$scratch'/*.deb \"\$1/tmp\"" \
        --customize-hook='chroot "$1" sh -c "dpkg --install /tmp/*.deb >/dev/null"' \
        bookworm "$tree" "deb ${mirror:?no Debian mirror in the apt sources} bookworm main"
}

# Raspberry Pi OS gives its pins to this group.
chroot "$tree" groupadd --system gpio
echo 'SUBSYSTEM=="gpio", GROUP="gpio", MODE="0660"' >"$tree/etc/udev/rules.d/60-gpio.rules"
echo door >"$tree/etc/hostname"
echo '127.0.0.1 localhost door' >"$tree/etc/hosts"
: >"$tree/etc/resolv.conf"
echo vivid >"$tree/etc/modules-load.d/camera.conf"
echo 'options vivid node_types=0x1 num_inputs=1 input_types=0' >"$tree/etc/modprobe.d/camera.conf"

# The check types its commands into this shell.
cat >"$tree/etc/systemd/system/shell.service" <<'UNIT'
[Service]
ExecStart=/bin/bash -c 'exec <>/dev/virtio-ports/shell >&0 2>&0; echo ready; exec bash'
Restart=always
RestartSec=1

[Install]
WantedBy=multi-user.target
UNIT
chroot "$tree" systemctl --quiet --root=/ enable shell.service
chroot "$tree" systemctl --quiet --root=/ mask getty.target apt-daily.timer apt-daily-upgrade.timer
