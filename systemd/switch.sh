#!/bin/bash
# Changes the release that serves the door, all or nothing. install.sh sources this file, and the
# unit runs it before each start and once the service is ready.
#
# A new release may convert the home to a format that the old one refuses. So a switch goes:
#   1. Stop the service, and copy the home's files.
#   2. Write the file `undo`, which names the releases to go back to.
#   3. Start the new release. Once it is ready, remove `undo` and then the copy.
# While `undo` exists the copy is whole, and no command or request has changed the home, so going
# back loses nothing. Without `undo` a copy is only deleted, as it holds people who may have been
# erased since. Each step reaches the disk before the next, and may be repeated.
set -euo pipefail
umask 022

root=${PULSEGATE_ROOT:-} # a scratch folder, in tests
opt=$root/opt/pulsegate
home=$root/var/lib/pulsegate
undo=$opt/undo
# The copy stays inside the home, which may be an encrypted volume.
copy=.before-update
# The arguments of `find` for the files that a release may change.
home_files=(. -maxdepth 1 -type f -readable ! -name '*.backup')

# The terminal may be gone, which must not stop the work.
tell() {
    echo "$1" >&2 || true
}

refuse() {
    tell "${0##*/}: $1"
    exit 2
}

in_home() {
    (cd "$home" && setpriv --reuid pulsegate --regid pulsegate --init-groups "$@")
}

flush() {
    sync --file-system "$home" "$opt" "$root/etc"
}

# put MODE SOURCE PATH: a power cut leaves the old file or the new, and never an empty one.
put() {
    install -D -m "$1" "$2" "$3.new"
    sync "$3.new"
    mv "$3.new" "$3"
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

# use CURRENT PREVIOUS: makes a release the current one, with its own unit.
use() {
    local watchdog=$root/etc/systemd/system.conf.d/pulsegate-watchdog.conf reload=daemon-reload
    point previous "$2"
    point current "$1"
    put 644 "$opt/$1/pulsegate.service" "$root/etc/systemd/system/pulsegate.service"
    if ! cmp -s "$opt/$1/watchdog.conf" "$watchdog"; then
        put 644 "$opt/$1/watchdog.conf" "$watchdog"
        reload=daemon-reexec
    fi
    flush
    systemctl "$reload"
}

# Deletes the files that the arguments of `find` select. Like the store, it overwrites what it
# deletes, unless the file lives on under another name.
wipe() {
    in_home find "$@" -links 1 -exec shred --force --iterations=0 --zero {} + ||
        tell "Some files are deleted without being overwritten."
    in_home find "$@" -delete
}

delete_copy() {
    [[ -d $home/$copy ]] || return 0
    wipe "$copy" -type f
    in_home rm -r "$copy"
    flush
}

# Stops the service, and keeps anyone else from starting it until `start_service`.
stop_service() {
    exec 7<"$opt/stopped.lock"
    flock 7
    systemctl stop pulsegate
}

start_service() {
    exec 7<&-
    systemctl start pulsegate
}

begin_switch() {
    delete_copy
    { in_home mkdir -m 700 "$copy" &&
        in_home find "${home_files[@]}" -exec cp --preserve=mode,timestamps -t "$copy" {} +; } ||
        refuse "cannot copy the database; make room in $home"
    printf '%s\n' "$(target current)" "$(target previous)" >"$undo.new"
    flush
    mv "$undo.new" "$undo"
    flush
}

end_switch() {
    if [[ -f $undo ]]; then
        rm "$undo"
        flush
    fi
    delete_copy
}

# The files come back as hard links, so this needs no room and leaves the copy whole.
undo_switch() {
    local releases
    if [[ -f $undo ]]; then
        mapfile -t releases <"$undo"
        [[ -d $home/$copy ]] || refuse "$home/$copy is missing; restore a backup, and delete $undo"
        wipe "${home_files[@]}"
        in_home find "$copy" -type f -exec ln --force -t . {} +
        use "${releases[@]}"
        tell "Went back to ${releases[0]#*/}, with the home as it was."
    fi
    end_switch
}

# With no installer alive, `undo` was left by a power cut or a kill.
before_start() {
    exec 7<"$opt/stopped.lock" 8<"$opt/install.lock"
    flock --nonblock 7 || refuse "the installer is changing releases, and will start the service"
    if flock --nonblock 8; then undo_switch; fi
}

if [[ ${BASH_SOURCE[0]} == "$0" ]]; then
    case "$*" in
    before-start) before_start ;;
    ready) end_switch ;;
    *) refuse "only the unit runs this; see pulsegate-install --help" ;;
    esac
fi
