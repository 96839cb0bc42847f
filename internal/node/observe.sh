#!/bin/sh
# Reports on a node and writes nothing. Usage: observe.sh MARK VERB [ARG...]
# The output is a list of sections, each opened by MARK and its name.
export LC_ALL=C PATH="$PATH:/usr/bin:/bin"
cd / || exit
mark=$1 verb=$2
shift 2

section() { printf '%s%s\n' "$mark" "$1"; }

# machine [HOME]: the host, and every process that claims to be a NodeManager.
machine() {
	section identity
	for file in sys/kernel/hostname sys/kernel/random/boot_id uptime; do
		read -r line <"/proc/$file" && printf '%s\n' "$line" || exit
	done
	section login && echo "$SUDO_UID"
	section facts
	grep -h -e '^Uid:' -e '^CapEff:' -e '^btime' -e '^MemTotal:' -e '^Max ' /proc/self/status /proc/stat /proc/meminfo /proc/self/limits
	[ -e /proc/1/cmdline ] || section hidden
	[ -z "$1" ] || { section home && readlink -m -- "$1"; }
	dirs='' && set --
	# shellcheck disable=SC2013 # names under /proc hold no spaces
	for file in $(grep -lsxz -e '-Dproc_nodemanage[r]' /proc/[0-9]*/cmdline); do
		dir=${file%/*}
		dirs="$dirs $dir" && set -- "$@" "$file" "$dir/status" "$dir/limits" "$dir/stat"
	done
	[ $# != 0 ] || return
	# shellcheck disable=SC2086 # split on purpose
	section owners && stat -c '%n %U' $dirs
	# Every piece is named by its file and ends with a NUL, so no process can pose as another.
	section candidates && grep -aHsz '' "$@"
}

# process PID: what only the process's own user may see.
process() {
	section environ && cat "/proc/$1/environ" || return
	section open && find "/proc/$1/cwd" "/proc/$1/fd" -type l -printf '%l\0'
	listeners "$1"
	while read -r group; do
		case $group in *.service | *.service/*) group=${group%.service*} && unit "${group##*/}.service" && return ;; esac
	done <"/proc/$1/cgroup"
}

# output PID: the mode of the file that it prints to.
output() { [ -f "/proc/$1/fd/1" ] && section output && stat -L -c %a "/proc/$1/fd/1"; }

unit() {
	section unit && echo "$1"
	systemctl show -p MainPID -p ExecStart -p KillMode -p PrivateTmp -p LoadState -p CanStart -p Transient -- "$1" || :
}

# daemons: the cgroups of Hadoop's other daemons.
daemons() {
	section cgroups
	grep -lsxzE -e '-Dproc_([a-z]*(node|server)|resourcemanager|zkfc)' /proc/[0-9]*/cmdline | while read -r file; do cat "${file%/*}/cgroup"; done
}

# listeners PID: they head the kernel's tables, and the rest is slow to read, even where it is empty.
listeners() {
	section listeners
	sed '1d; / 0A /!Q' "/proc/$1/net/tcp"
	read -r _ _ sockets <"/proc/$1/net/sockstat6"
	[ "$sockets" = 0 ] || sed '1d; / 0A /!Q' "/proc/$1/net/tcp6"
}

# files LIMIT COUNT PATH...: the first COUNT are read, and a path that ends in a slash is listed.
files() {
	limit=$1 unread=$2
	shift 2
	section real && readlink -mz -- "$@"
	section stat && stat -L --printf '%f %u %g %s %Y %n\0' -- "$@"
	for path; do
		shift
		[ $((unread -= 1)) -ge 0 ] && [ -f "$path" ] && [ -r "$path" ] && section "readable $path" && set -- "$@" "$path"
		case $path in */) [ -r "$path" ] && names "$path"* "$path".[!.]* ;; esac
	done
	# One grep reads them all, as a name and a piece for each NUL and each end.
	[ $# = 0 ] || { section data && find -L "$@" -maxdepth 0 ! -size "+${limit}c" -exec grep -aHZz '' {} +; }
}

names() { [ $# -le 10000 ] && section "names $path" && printf '%s\0' "$@"; }

# jars ELEMENT...: Spark's shuffle jars among these classpath elements.
jars() {
	for element; do
		section "jars $element"
		case $element in
		*/\*) for jar in "${element%/*}"/*.jar; do
			case ${jar##*/} in hadoop-*) ;; *[Ss]park* | *[Ss]huffle*) describe_jar "$jar" ;; esac
		done ;;
		*) describe_jar "$element" ;;
		esac
	done
}

# describe_jar JAR reads it unless its stamp is among the KNOWN_JARS. The stamp is taken first, so a write meanwhile spoils it.
describe_jar() {
	[ -f "$1" ] && stamp=$(stat -L -c '%d %i %s %Y %.9Z' -- "$1") || return
	link='' && [ -L "$1" ] && link=yes
	printf '%s\0' "$1" && readlink -mz -- "$1" && printf '%s\0' "$stamp" "$link" || exit
	case $KNOWN_JARS in *"|$stamp|"*) printf 'known\0\0\0' && return ;; esac
	# The name counts by itself, so that a damaged jar is found too.
	case $1 in *yarn-shuffle*.jar) ;; *) grep -qF network/yarn/YarnShuffleService.class -- "$1" || { printf 'grep %s\0\0\0' $? && return; } ;; esac
	printf '%s\0' shuffle "$(sha256sum <"$1")" "$(version_entry "$1")"
}

# version_entry JAR prints, in base64, the zip entry that has its Spark version. The header starts 30 bytes before the name.
version_entry() {
	at=$(grep -abom1 'META-INF/maven/org.apache.spark/spark-network-[a-z]*_[0-9.]*/pom.properties' -- "$1") &&
		dd if="$1" iflag=skip_bytes skip=$((${at%%:*} - 30)) bs=1024 count=1 status=none | base64 -w0
}

# places DIR...: whether each folder can be written or made, and who else could change the way to it.
places() {
	for dir; do
		near=$dir
		until [ -e "${near:-/}" ]; do near=${near%/*}; done
		[ -w "${near:-/}" ] && section "writable $dir"
		section "disk $dir" && stat -f -c '%a %S %i %T' -- "${near:-/}"
		section "lineage $dir" && lineage "$near" "$(readlink -f -- "$near")"
	done
}

lineage() {
	for path; do
		shift
		while [ -n "$path" ]; do
			set -- "$@" "$path"
			path=${path%/*}
		done
	done
	stat -L --printf '%f %u %g %s %Y %n\0' -- / "$@"
}

# holder INODE UID: the process that has this socket.
holder() {
	section user && id -nu "$2"
	fds=$(find /proc/[0-9]*/fd -lname "socket:\\[$1\\]" -printf %h -quit)
	[ -n "$fds" ] || return
	section stat && cat "${fds%/*}/stat"
	section cmdline && cat "${fds%/*}/cmdline"
}

# records DIR
records() {
	cd "$1" 2>/dev/null || return
	section claims && find . -maxdepth 1 -type l -printf '%f %l\n'
	section lines && grep -aHs '' run-*/record.json run-*/journal
}

# stores [DIR...]: which of these are nmroll's folders; with none named, all that lie near the root of a local disk.
stores() {
	if [ $# = 0 ]; then
		set -- / -maxdepth 6 \( -fstype proc -o -fstype sysfs -o -fstype autofs -o -fstype nfs -o -fstype nfs4 \) -prune -o -path '*/nmroll/records'
	else
		set -- "$@" -mindepth 1 -maxdepth 1 -name records
	fi
	section stores && find -H "$@" -type d -printf '%U %h\0'
}

# dormant USER HOME: what a NodeManager would have, if it ran.
dormant() {
	entry=$(getent passwd -- "$1") && section passwd && echo "$entry" && id -G -- "${entry%%:*}"
	section open && find "$2/" "$2/share/hadoop/yarn/" -maxdepth 1 -name 'hadoop-yarn-server-nodemanager-*.jar'
	listeners self
}

# alive PID
alive() {
	section boot && cat /proc/sys/kernel/random/boot_id
	section stat && cat "/proc/$1/stat"
}

# logs LOG OFFSET OUT: the log from OFFSET on, and the JVM's own output.
logs() {
	[ "$(stat -L -c %s -- "$1")" -ge "$2" ] || set -- "$1" 0 "$3"
	section log && tail -c "+$(($2 + 1))" -- "$1" | tail -c 1048576
	section out && tail -c 65536 -- "$3"
}

# journal UNIT SINCE: what a unit has printed.
journal() { section log && journalctl -q -o cat -u "$1" --since "@$2" | tail -c 1048576; }

# several COUNT WORD... [COUNT WORD...]...: one call after another.
# Packed, their output fits in what TCP's slow start sends in one round trip.
several() { in_turn "$@" | gzip -1; }

in_turn() {
	while [ $# != 0 ]; do
		first "$@"
		shift $(($1 + 1))
	done
}

# first COUNT WORD... runs that many of the words. Only their numbers are evaluated.
first() {
	words='' at=1
	while [ $((at += 1)) -le $(($1 + 1)) ]; do words="$words \"\${$at}\""; done
	eval "$words"
}

# unprivileged ends a script that was to run without root, and has it.
# shellcheck disable=SC3067 # every shell has -O
unprivileged() { [ ! -O / ] || exit 0; }

# A section that is missing speaks for itself.
"$verb" "$@" || :
