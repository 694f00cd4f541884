#!/bin/bash
# Every system command that the installer calls, by the name of the link to this file.
# A "wheel" is a few shell variables: its version, the database format it writes, and its flaw.
set -eu
root=$PULSEGATE_ROOT name=${0##*/}
echo "$name $*" >>"$root/calls"

case $name:$* in
id:*) echo "${STAND_IN_USER:-0}" ;;
dpkg:*) echo "${STAND_IN_ARCHITECTURE:-arm64}" ;;
dpkg-query:*) [[ -f $root/packages ]] && printf installed ;;
apt-get:*) [[ ! -f $root/offline ]] && touch "$root/packages" ;;
getent:passwd*) [[ -f $root/user ]] ;;
useradd:*) touch "$root/user" ;;
setpriv:*) exec "${@:6}" ;;
python3:-m\ venv*) mkdir -p "${!#}/bin" && ln -s "$0" "${!#}/bin/python" ;;
python3:*numpy*) echo 1.24.2 ;;
python:-m\ pip\ install*)
    cp "${@: -2:1}" "${0%/*}/wheel"
    ln -s "$0" "${0%/*}/pulsegate"
    ! grep -q flaw=pip "${0%/*}/wheel"
    ;;
python:*import*) ! grep -q flaw=import "${0%/*}/wheel" ;;
pulsegate:*)
    version='' format='' flaw=''
    # shellcheck source=/dev/null
    source "${0%/*}/wheel"
    database=$2/pulsegate.db
    [[ -f $database ]] || echo "$format" >"$database"
    if (($(head -n 1 "$database") > format)); then
        echo "pulsegate: $database has a newer format" >&2
        exit 2
    fi
    sed -i "1s/.*/$format/" "$database"
    case $3 in
    enroll) echo "$4" >>"$database" ;;
    erase) sed -i "/^$4$/d" "$database" ;;
    people) tail -n +2 "$database" ;;
    run) [[ $flaw != hangup ]] || kill -HUP "$(<"$root/installer")" ;;&
    run) [[ ! $flaw ]] && echo "$version" >"$root/running" ;;
    esac
    ;;
systemctl:stop*) rm -f "$root/running" ;;
systemctl:start*)
    echo "$PPID" >"$root/installer"
    exec "$root/opt/pulsegate/current/bin/pulsegate" --home "$root/var/lib/pulsegate" run
    ;;
esac
