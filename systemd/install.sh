#!/bin/bash
# Installs, updates or rolls back Pulsegate on Raspberry Pi OS. It is safe to run again.
set -euo pipefail
umask 022

usage="usage: install.sh [rollback]

In a clone, installs that clone and downloads what it needs. In a bundle, needs no network.
With 'rollback', returns to the release before the last update."

root=${PULSEGATE_ROOT:-} # a scratch folder, in tests
opt=$root/opt/pulsegate
home=$root/var/lib/pulsegate
here=$(dirname "$(readlink -f "$0")")
parts=(install.sh pulsegate pulsegate.service watchdog.conf)
packages=(python3-venv python3-numpy python3-picamera2 python3-rpi-lgpio)
export PIP_DISABLE_PIP_VERSION_CHECK=1
unset PYTHONPATH

scratch='' unfinished='' switching='' old='' older=''

refuse() {
    echo "install.sh: $1" >&2
    exit 2
}

pulsegate() {
    (cd / && PULSEGATE_INSTALLING=1 "$root/usr/local/bin/pulsegate" "$@")
}

in_home() {
    (cd "$home" && setpriv --reuid pulsegate --regid pulsegate --init-groups "$@")
}

target() {
    readlink "$opt/$1" || true
}

# Points a link at a release in one step, or removes it.
point() {
    if [[ $2 ]]; then
        ln -sfn "$2" "$opt/$1.new"
        mv -T "$opt/$1.new" "$opt/$1"
    else
        rm -f "$opt/$1"
    fi
}

check_system() {
    grep -qE '^VERSION_CODENAME="?(bookworm|trixie)' "$root/etc/os-release" ||
        refuse "this is neither Bookworm nor Trixie"
    [[ $(dpkg --print-architecture) == *64 ]] || refuse "a 64-bit system is needed"
}

install_packages() {
    local package missing=()
    for package in "${packages[@]}"; do
        [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    { apt-get update && apt-get install --yes --no-install-recommends "${missing[@]}"; } ||
        refuse "cannot install ${missing[*]}; the first install needs a network for them"
}

prepare_user_and_home() {
    local group
    getent passwd pulsegate >/dev/null ||
        useradd --system --user-group --home-dir "$home" --shell /usr/sbin/nologin pulsegate
    for group in dialout gpio video; do
        if getent group "$group" >/dev/null; then usermod --append --groups "$group" pulsegate; fi
    done
    install -d -m 700 "$home"
    [[ $(stat -c %U "$home") == pulsegate ]] || chown -R pulsegate: "$home"
}

# Sets `wheel`, and `sources` for pip.
find_wheel() {
    if [[ -f $here/SHA256SUMS ]]; then
        (cd "$here" && sha256sum --check --quiet SHA256SUMS) ||
            refuse "the bundle is damaged; copy it again"
        wheel=$(echo "$here"/wheels/pulsegate-*.whl)
        sources=(--no-index --find-links "$here/wheels")
    elif [[ -f $here/../pyproject.toml ]]; then
        scratch=$(mktemp -d)
        python3 -m venv "$scratch"
        "$scratch/bin/python" -m pip wheel --quiet --no-deps --wheel-dir "$scratch" "$here/.." ||
            refuse "cannot build this clone; with no network, use a bundle"
        wheel=$(echo "$scratch"/pulsegate-*.whl)
        sources=()
    else
        refuse "run the install.sh of a clone or of a bundle"
    fi
}

# Sets `release`. The door goes on serving meanwhile.
build_release() {
    local numpy digest folder
    numpy=$(python3 -I -c 'import numpy; print(numpy.__version__)')
    digest=$({ python3 --version && echo "$numpy" && cat "$wheel" "${parts[@]/#/$here/}"; } | sha256sum)
    release=releases/$(basename "$wheel" | cut -d- -f2)-${digest:0:8}
    folder=$opt/$release
    [[ ! -f $folder/complete ]] || return 0

    echo "Installing ${release#*/}"
    unfinished=$folder
    rm -rf "$folder"
    python3 -m venv --system-site-packages "$folder"
    # picamera2 was built against the system's numpy, and fails to import beside another.
    nice "$folder/bin/python" -m pip install --quiet --no-cache-dir --only-binary=:all: \
        "${sources[@]}" "$wheel" "numpy==$numpy" ||
        refuse "pip failed; the door is as it was"
    (cd / && "$folder/bin/python" -I -c 'import pulsegate.cli, cv2, onnxruntime, picamera2') ||
        refuse "the new release does not load; the door is as it was"
    install -m 755 "${parts[@]/#/$here/}" "$folder"
    sync --file-system "$folder"
    touch "$folder/complete"
    unfinished=''
}

# Makes a release the current one, with its own unit and commands.
use() {
    local watchdog=$root/etc/systemd/system.conf.d/pulsegate-watchdog.conf
    point current "$1"
    mkdir -p "$root"/usr/local/{bin,sbin}
    ln -sfn "$opt/current/pulsegate" "$root/usr/local/bin/pulsegate"
    ln -sfn "$opt/current/install.sh" "$root/usr/local/sbin/pulsegate-install"
    install -D -m 644 "$opt/$1/pulsegate.service" "$root/etc/systemd/system/pulsegate.service"
    if ! cmp -s "$opt/$1/watchdog.conf" "$watchdog"; then
        install -D -m 644 "$opt/$1/watchdog.conf" "$watchdog"
        systemctl daemon-reexec
    fi
    sync --file-system "$opt"
    systemctl daemon-reload
    systemctl enable --quiet pulsegate
}

# A new release may convert the database to a format that the old one refuses. The copy is a file
# in memory with no name, so it ends with this process and never outlives an erasure.
copy_home() {
    local file
    file=$(mktemp -p /dev/shm)
    exec 7<>"$file"
    rm "$file"
    in_home sh -c 'find . -maxdepth 1 -type f ! -name "*-shm" -print0 | tar -c --null -T -' >&7 ||
        refuse "no room in memory for a copy of the database; the door is as it was"
}

restore_home() {
    in_home sh -ec 'rm -rf .restoring; mkdir .restoring; trap "rm -rf .restoring" EXIT
        tar -xpC .restoring; sync -f .; rm -f ./*.db-wal ./*.db-shm
        find .restoring -type f -exec mv -t . {} +; sync -f .' </dev/fd/7
}

switch_to() {
    old=$(target current) older=$(target previous)
    if [[ $old && $old != "$1" ]]; then
        exec 9<"$opt/commands.lock"
        flock --wait 30 9 || refuse "a pulsegate command is running; let it end first"
        switching=stopped
        systemctl stop pulsegate
        copy_home
        switching=copied
        point previous "$old"
    fi
    use "$1"
    pulsegate setup || refuse "${1#*/} cannot use $home"
    systemctl start pulsegate || refuse "${1#*/} did not start; see: journalctl -u pulsegate"
    switching=''
}

switch_back() {
    systemctl stop pulsegate
    use "$old"
    point previous "$older"
    if [[ $switching == copied ]] && ! pulsegate people >/dev/null 2>&1; then restore_home; fi
    if systemctl start pulsegate; then
        echo "Went back to ${old#*/}, which is running." >&2
    else
        echo "Went back to ${old#*/}, which does not start either." >&2
    fi
}

remove_other_releases() {
    local folder
    for folder in "$opt"/releases/*; do
        case ${folder#"$opt/"} in
        "$(target current)" | "$(target previous)") ;;
        *) rm -f "$folder/complete" && rm -rf "$folder" ;;
        esac
    done
}

install_release() {
    check_system
    install_packages
    find_wheel
    build_release
    prepare_user_and_home
    switch_to "$release"
    remove_other_releases
    echo "Pulsegate ${release#*/} is running. Check the devices with: sudo pulsegate doctor"
}

# The data stay as they are: an older copy would let in people who have been erased since.
roll_back() {
    local cause
    release=$(target previous)
    [[ $release && $release != "$(target current)" ]] || refuse "there is no earlier release"
    prepare_user_and_home
    cause=$(in_home "$opt/$release/bin/pulsegate" --home "$home" people 2>&1 >/dev/null) ||
        refuse "${release#*/} cannot use today's data, so nothing was changed (${cause#*: })"
    switch_to "$release"
    echo "Pulsegate ${release#*/} is running. Roll back again to undo this."
}

finish() {
    set +e
    trap '' HUP INT TERM PIPE
    [[ ! $switching ]] || switch_back
    rm -rf "$scratch" "$unfinished"
}

case "$*" in
'') action=install_release ;;
rollback) action=roll_back ;;
-h | --help) echo "$usage" && exit ;;
*) refuse "${usage%%$'\n'*}" ;;
esac
[[ $(id -u) == 0 ]] || refuse "run it with sudo"
mkdir -p "$opt/releases"
(umask 077 && touch "$opt/commands.lock" "$opt/install.lock")
exec 8<"$opt/install.lock"
flock --nonblock 8 || refuse "another install is under way"
trap finish EXIT
"$action"
