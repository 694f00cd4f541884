#!/bin/bash
# Every system command that the installer calls, by the name of the link to this file.
# A "wheel" is a few shell variables: its version, the database format it writes, and its flaw.
set -eu
root=$PULSEGATE_ROOT name=${0##*/}
echo "$name $*" >>"$root/calls"
# Each copy is the disk as a power cut just before this command would leave it.
if [[ ${STAND_IN_CUTS:-} && $name =~ ^(sync|setpriv|systemctl|pulsegate)$ ]]; then
    cp -a "$root" "$STAND_IN_CUTS/$(wc -l <"$root/calls")"
fi

case $name:$* in
id:*) echo "${STAND_IN_USER:-0}" ;;
dpkg:*) echo "${STAND_IN_ARCHITECTURE:-arm64}" ;;
dpkg-query:*) grep -qsx "$3" "$root/packages" && printf installed ;;
apt-get:*) [[ ! -f $root/offline ]] && printf '%s\n' "$@" >>"$root/packages" ;;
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
    [[ -f $database ]] || echo "$format" | tee "$database" "$2/key" >"$2/settings.toml"
    read -r found <"$database"
    if ((found > format)); then
        echo "pulsegate: $database has a newer format" >&2
        exit 2
    fi
    if ((found < format)); then
        printf %s "$format" | tee "$2/key" "$database-wal" 1<>"$database"
    fi
    case $3 in
    enroll) echo "$4" >>"$database" ;;
    erase) sed -i "/^$4$/d" "$database" ;;
    people) tail -n +2 "$database" ;;
    run) [[ $flaw != hangup ]] || kill -HUP "$(<"$root/installer")" ;;&
    run) [[ $flaw != kill ]] || kill -KILL "$(<"$root/installer")" ;;&
    run) [[ ! $flaw ]] && echo "$version" >"$root/running" ;;
    esac
    ;;
systemctl:stop*) rm -f "$root/running" ;;
systemctl:start*)
    [[ ! -f $root/running ]] || exit 0
    echo "$PPID" >"$root/installer"
    exec 8<&- 9<&-
    hook() { # as the unit's drop-in names it
        read -r program action < <(sed -n "s/^$1=+//p" "$root"/etc/systemd/system/*.d/switch.conf)
        "$root$program" "$action"
    }
    hook ExecStartPre
    "$root/opt/pulsegate/current/bin/pulsegate" --home "$root/var/lib/pulsegate" run
    hook ExecStartPost
    # The first start failed, and the unit's own retry succeeded before the installer stopped it.
    ! rm "$root/first-start-fails" 2>/dev/null
    ;;
esac
