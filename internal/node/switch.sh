#!/bin/sh
# Changes a node. Usage: switch.sh VERB [COMMAND...]
# Its environment is the manifest, which transaction.go describes. COMMAND runs Hadoop's launcher, or a supervisor's start.
# AS_USER and AS_OWNER are empty, or a setpriv prefix that drops root.
# shellcheck disable=SC2153 # names in capitals come from the manifest
export LC_ALL=C PATH="$PATH:/usr/bin:/bin"
cd / || exit
# What it makes, the NodeManager must read, whatever the login's umask is.
umask 022
verb=$1 source_env=$SOURCE_ENV
shift
# It may hold a secret, which no child needs in its environment.
unset SOURCE_ENV
record=$RECORDS/run-$RUN unsettled=''

# each LIST FUNCTION calls FUNCTION for every line "FROM TO PATH", and stops at the first that fails.
each() {
	rest=$1
	while [ -n "$rest" ]; do
		line=${rest%%"$NEWLINE"*} rest=${rest#*"$NEWLINE"}
		from=${line%% *} line=${line#* }
		to=${line%% *} path=${line#* }
		old=${path%/*}/.nmroll-$RUN-$from-${path##*/}.copy
		new=${path%/*}/.nmroll-$RUN-$to-${path##*/}.copy
		"$2" || return
	done
}

# digest PATH [PREFIX] sets sum to its SHA-256, as the NodeManager's user or that prefix would read it, or to "absent".
digest() {
	# OpenSSL is slower to start, and up to five times as quick on a jar.
	# shellcheck disable=SC2016 # expanded by the inner shell
	sum=$(${2-$AS_USER} sh -c '[ -e "$1" ] || [ -L "$1" ] || { echo absent && exit; }
		case $1 in *.jar | *.jar.copy) openssl dgst -sha256 -r <"$1" 2>/dev/null && exit ;; esac
		exec sha256sum <"$1"' sh "$1") && sum=${sum%% *}
}

# note EVENT... goes to the journal and to the controller. Either may fail: a full disk, a lost connection.
note() {
	read -r uptime _ </proc/uptime
	printf '%s %s\n' "$uptime" "$*" | $AS_OWNER tee -a -- "$record/journal" >/dev/null
	printf '%s %s\n' "$uptime" "$*" || :
} 2>/dev/null

fail() {
	echo "$*" >&2
	exit 1
}

# flush PATH... is fsync. Before coreutils 8.24, `sync PATH` flushes every disk of the node.
flush() {
	# shellcheck disable=SC2016 # expanded by the inner shell
	$AS_OWNER sh -c 'for path; do dd if=/dev/null conv=fsync status=none 1<"$path" || exit; done' sh "$@"
}

# launch COMMAND... replaces this shell with the launcher, as the NodeManager was started before. It reads its environment.
launch() {
	trap - PIPE
	umask "$UMASK"
	cd "$WORK_DIR" 2>/dev/null || cd /
	exec setsid "$@"
}

# open_output gives the launcher descriptor 3 to write to. It is no pipe, which a daemon could hold open.
open_output() {
	exec 3>/dev/null
	output=$(mktemp) && exec 3>>"$output" && rm -f -- "$output"
}

# said leaves out the frames of Java's stack traces, which would crowd out the cause.
said() { grep -av '^[[:space:]]*at ' /proc/self/fd/3 | tail -c 1000 | tr '\n' ' '; }

# client COMMAND... runs a command of the launcher's that ends by itself.
client() {
	open_output
	printf %s "$NEW_ENV" | (launch timeout 60 "$@") >/dev/null 2>&3 3>&-
}

attempt() { client "$@" || fail "$(said)"; }

# cordon TEXT records a cordon before it is set, and uncordon forgets it.
cordon() { $AS_OWNER ln -sfT -- "$1" "$RECORDS/cordon" && flush "$RECORDS"; }

uncordon() { $AS_OWNER rm -f -- "$RECORDS/cordon"; }

# discard drops this run's uploads, and any that a killed run left a day ago.
discard() {
	rm -f -- "$UPLOADS"-*
	find "${UPLOADS%/*}" -maxdepth 1 -type f -name 'nmroll-upload-*' -mtime +0 -delete 2>/dev/null || :
}

# prepare COMMAND... is all of staging that needs no new file.
prepare() {
	client "$@" || fail "\`yarn classpath\` fails, so the NodeManager would not start again: $(said)"
	[ -z "$LOG_DIR" ] || $AS_USER test -w "$LOG_DIR" || fail "the NodeManager's user cannot write to $LOG_DIR, so it would not start again"
	$AS_OWNER mkdir -p -- "$RECORDS" && $AS_OWNER mkdir -m 700 -- "$record" || exit
	printf '%s\n' "$RECORD" | $AS_OWNER tee -- "$record/record.json" >/dev/null || exit
	note staged >/dev/null
	[ -z "$FOLDER" ] || make_folder || fail "the NodeManager's user cannot write to $FOLDER, which recovery needs"
	each "$FORWARD" keep_old && flush "$record/record.json" "$record" "$RECORDS"
}

# consult COMMAND... runs nearby.sh, which reads its environment.
consult() { printf %s "$source_env" | "$@"; }

# obtain COMMAND... makes the new copy of WANTED from what the command prints, and keeps it if its bytes are right.
# The command's user is not trusted with the hash or the size. It gives the command's complaints, and then the copy's SHA-256 and size.
obtain() {
	each "$WANTED" :
	open_output
	consult "$@" 2>&3 3>&- | head -c $((SIZE + 1)) | receive
	tail -c 4000 /proc/self/fd/3 && echo
	digest "$new" "$AS_OWNER" && $AS_USER test -r "$new" && echo "$sum $($AS_OWNER stat -c %s -- "$new")" && [ "$sum" = "$to" ] && return
	$AS_OWNER rm -f -- "$new"
}

stage() {
	trap discard EXIT
	each "$WANTED" write_new
}

make_folder() {
	[ "$FOLDER_BY_ROOT" = false ] || [ -e "$FOLDER" ] || install -d -m 700 -o "$USER_ID" -g "$GROUP_ID" -- "$FOLDER" || return
	$AS_USER mkdir -p -- "$FOLDER" && $AS_USER test -w "$FOLDER"
}

keep_old() {
	digest "$path" || fail "could not read $path"
	[ "$sum" = "$from" ] || fail "$path has changed since the plan"
	[ "$from" != absent ] || return 0
	# A link brings back the very same file; only its owner may make one.
	$AS_OWNER cp -al -- "$path" "$old" 2>/dev/null || $AS_OWNER cp -a -- "$path" "$old" || exit
	$AS_OWNER cp -a -- "$path" "$record/$from-${path##*/}.backup" || exit
	[ -L "$path" ] || flush "$old" "$record/$from-${path##*/}.backup"
}

write_new() {
	[ "$to" != absent ] || return 0
	if [ -e "$UPLOADS-$to" ]; then
		receive <"$UPLOADS-$to" || exit
	else
		for backup in "$RECORDS"/run-*/"$to-${path##*/}.backup"; do :; done
		$AS_OWNER mkdir -p -- "${path%/*}" && $AS_OWNER cp -a -- "$backup" "$new" || exit
		# A link leads nowhere until its own target is back.
		[ ! -L "$new" ] || return 0
		flush "$new"
	fi
	digest "$new" || fail "the NodeManager's user cannot read the new $path"
	[ "$sum" = "$to" ] || fail "the new $path arrived damaged"
}

# receive makes the new copy from its input, with the owner and mode of the file that it replaces.
receive() {
	if [ -f "$path" ] && [ ! -L "$path" ]; then
		$AS_OWNER cp -a --attributes-only -- "$path" "$new" && $AS_OWNER chown --reference="$path" -- "$new" &&
			$AS_OWNER chmod u+w -- "$new" && fill && $AS_OWNER chmod --reference="$path" -- "$new"
	else
		$AS_OWNER mkdir -p -- "${path%/*}" && fill
	fi || { $AS_OWNER rm -f -- "$new"; return 1; }
}

fill() { $AS_OWNER dd of="$new" bs=1M conv=fsync status=none; }

# identify PID sets identity to what tells this process from any other. Once it has ended, it empties that and fails.
identify() {
	identity=''
	read -r fields <"/proc/$1/stat" || return
	read -r boot </proc/sys/kernel/random/boot_id
	# shellcheck disable=SC2086 # split on purpose
	set -- "$1" ${fields##*) }
	# A zombie holds its files until its last thread is gone.
	[ "$2" != Z ] || [ "${19}" -gt 1 ] && identity=${boot%%-*}/$1/${21}
} 2>/dev/null

find_nodemanager() {
	# shellcheck disable=SC2046 # names under /proc hold no spaces
	files=$(grep -lsxzF -e "$HOME_FLAG" /dev/null $(grep -lsxz -e '-Dproc_nodemanage[r]' /proc/[0-9]*/cmdline))
	for file in $files; do
		pid=${file#/proc/} pid=${pid%/*}
		case $(stat -c %u "/proc/$pid") in "$USER_ID") ;; 0) roots=$pid && continue ;; *) continue ;; esac
		# A JVM that forks looks like two for a moment.
		read -r fields <"/proc/$pid/stat" && parent=${fields##*) ? }
		case $files in *"/proc/${parent%% *}/"*) ;; *) identify "$pid" && process=$identity && return ;; esac
	done 2>/dev/null
	process='' pid=''
	return 1
}

running() { [ -n "$process" ] && identify "$pid" && [ "$identity" = "$process" ]; }

# listens PORTS succeeds if the NodeManager owns them all.
listens() { for one in $1; do owns "$one" || return; done; }

# owns PORT, in the kernel's four hex digits. Listeners head the table, and the rest is slow to read.
owns() {
	[ "$1" != 0000 ] || return
	for table in tcp tcp6; do
		# shellcheck disable=SC2013 # they are numbers
		for inode in $(sed -nr "1d; / 0A /!Q; s/.*:$1 0*:0000 +(\\S+ +){6}([0-9]+).*/\\2/p" "/proc/$pid/net/$table"); do
			[ -z "$(find "/proc/$pid/fd" -lname "socket:\\[$inode\\]" -print -quit)" ] || return 0
		done
		read -r _ _ sockets <"/proc/$pid/net/sockstat6" || break
		[ "$sockets" != 0 ] || break
	done
	return 1
}

# recount succeeds if the number of TCP sockets has changed, which is far quicker to read than their tables.
recount() {
	{ read -r _ && read -r _ _ four _; } <"/proc/$pid/net/sockstat"
	read -r _ _ six <"/proc/$pid/net/sockstat6"
	[ "$four $six" != "$counted" ] && counted="$four $six"
} 2>/dev/null

clock() { IFS=. read -r now _ </proc/uptime; }

# stop PORTS [first] waits until the JVM is gone: two that overlap can wipe the shuffle database.
# A supervisor's STOP has its time before SIGTERM. If the first one fails, the NodeManager is only watched, in case it ends all the same.
stop() {
	clock && began=$now term=$now open=yes asked='' stopper='' status=0
	[ -z "$STOP" ] || { printf %s "$OLD_ENV" | launch timeout -s KILL 55 sh -c "$STOP" >&3 2>&3 3>&- & stopper=$! term=$((now + 20)); }
	while running || [ -n "$stopper" ]; do
		[ -n "$asked" ] || [ "$status" != 0 ] || [ "$now" -lt "$term" ] || ! running || { $AS_USER kill -TERM "$pid" && asked=yes; }
		[ -z "$stopper" ] || identify "$stopper" || stopped "$2"
		[ "$status" = 0 ] || [ $((now - began)) -lt 38 ] || { note failed "its stop command exited with $status: $(said)" && finish refused "it could not be stopped"; }
		[ -z "$open" ] || listens "$1" || { open='' && note closed; }
		clock
		[ $((now - began)) -lt 40 ] || ! running || $AS_USER kill -KILL "$pid"
		[ $((now - began)) -lt 60 ] || finish stuck "process $pid outlived SIGKILL"
		sleep 0.01
	done
	[ -z "$open" ] || note closed
	$AS_USER rm -f -- "$PID_FILE"
}

# stopped [first] takes the status of STOP. Until then, the supervisor may have started another process.
stopped() {
	wait "$stopper" || status=$?
	[ -n "$1" ] && [ -z "$asked" ] || status=0
	stopper='' term=$((now + 10))
	running || find_nodemanager
}

# awaited succeeds while a supervisor that took the order may yet start the first process.
awaited() {
	[ -n "$launched" ] || { wait "$launcher"; launched=$?; }
	[ -n "$STOP" ] && [ "$launched$seen" = 0 ]
}

# start PORTS ENV COMMAND... succeeds once a new NodeManager owns its web port, and PORTS unless that is 0000.
# A look can fail, so it gives up only on what it has seen twice.
start() {
	port=$1 environment=$2 process='' closed=yes doubted='' launched='' seen='' ended='' roots='' polls=0 counted=''
	shift 2
	# A watchdog may have been quicker.
	! find_nodemanager || set -- true
	printf %s "$environment" | launch "$@" >&3 2>&3 3>&- &
	launcher=$!
	settle
	clock && began=$now
	while [ $((now - began)) -le "$START_TIMEOUT" ]; do
		# Every look takes CPU from the JVM, but the web port follows the shuffle port soon.
		if [ -n "$closed" ]; then sleep 0.1; else sleep 0.05; fi
		identify "$launcher"
		launching=$identity polls=$((polls + 1))
		running || find_nodemanager || [ -n "$launching" ] || find_nodemanager || awaited || ended=yes
		# It goes before it has written files that its user could not.
		[ -z "$STOP" ] || [ -z "$roots" ] || { kill -KILL "$roots"; note failed "the NodeManager was started as root" && return 1; }
		[ -z "$ended" ] || { note failed "the NodeManager exited" && return 1; }
		clock
		[ -n "$process" ] || continue
		seen=yes
		# One socket may also have closed as another opened.
		recount || [ -n "$doubted" ] || [ $((polls % 10)) = 0 ] || continue
		# Aux services start before the web server, so asking in this order leaves no race.
		web=''
		! listens "$WEB_PORT" || web=yes
		[ -z "$closed" ] || ! listens "$port" || { closed='' && note opened; }
		[ -n "$web" ] || continue
		if [ -z "$closed" ] || [ "$port" = 0000 ]; then note up "$process" && return; fi
		[ -z "$doubted" ] || { note failed "the NodeManager started without its shuffle port" && return 1; }
		doubted=yes
	done
	kill -TERM "-$launcher" 2>/dev/null
	note failed "the NodeManager was not up after $START_TIMEOUT s"
	return 1
}

# start_again is start with nothing to fall back on, so a launcher that itself failed gets a second try.
start_again() { start "$@" || { [ "${launched:-0}" != 0 ] && [ -z "$process" ] && stop "$1" && start "$@"; }; }

# over LINES COMMAND... runs the command once, as the NodeManager's user, with every line as a further argument.
over() (
	set -f && lines=$1 IFS=$NEWLINE && shift
	# shellcheck disable=SC2086 # split on purpose
	set -- "$@" $lines && IFS=' '
	$AS_USER "$@"
)

# stamps prints the inode, size and times of every file to change. No write leaves them all as they were.
stamps() { over "$PATHS" stat -c '%d %i %s %y %z %n' -- / 2>/dev/null; }

# move LIST takes every file to its TO, unless one of them is somebody else's edit.
# The first move reads no file, if none has been touched since it was hashed before the stop.
move() {
	pending=$1 before=$hashed hashed=''
	[ -n "$before" ] && [ "$(stamps)" = "$before" ] || { pending='' && each "$1" list_pending; } || return
	each "$pending" rename
}

list_pending() {
	digest "$path" || { note failed "could not read $path" && return 1; }
	case $sum in
	"$to") ;;
	"$from") pending="$pending$from $to $path$NEWLINE" ;;
	*) note failed "somebody else edited $path" && return 1 ;;
	esac
}

# link_next gives the new copy a second name, to be renamed, since a put-back and a second try need the first.
link_next() { [ "$to" = absent ] || [ -e "$new.next" ] || [ -L "$new.next" ] || $AS_OWNER cp -alf -- "$new" "$new.next"; }

# settle syncs the folder of the latest renames: before a removal or one in another folder, and otherwise while the JVM starts.
settle() {
	[ -z "$unsettled" ] || flush "$unsettled"
	unsettled=''
}

rename() {
	if [ "$unsettled" != "${path%/*}" ] || [ "$to" = absent ]; then settle; fi
	if [ "$to" = absent ]; then
		$AS_OWNER rm -f -- "$path"
	else
		link_next && $AS_OWNER mv -fT -- "$new.next" "$path"
	fi 2>&3 || { note failed "could not write $path" && return 1; }
	unsettled=${path%/*}
}

unchanged() {
	digest "$path" || finish refused "could not read $path"
	[ "$sum" = "$from" ] || finish refused "$path has changed since the plan"
}

# Most of the files that Hadoop would read do not exist, so one shell looks for them all.
still_absent() {
	# shellcheck disable=SC2016 # expanded by the inner shell
	path=$(over "$ABSENT" sh -c 'for path; do if [ -e "$path" ] || [ -L "$path" ]; then printf %s "$path"; break; fi; done' sh) ||
		finish refused "could not look for Hadoop's files"
	[ -z "$path" ] || finish refused "$path has changed since the plan"
}

# Another run may have cleared the copies away as leftovers. A put-back can make them again, from the backups.
still_staged() {
	[ "$to" = absent ] || [ -e "$new" ] || [ -L "$new" ] || (keep_old && write_new) || finish refused "the staged copy of $path is gone"
}

# Whatever another run staged here is stale, now that this one holds the claim.
sweep() { $AS_OWNER find "${path%/*}/" -maxdepth 1 -name '.nmroll-*' ! -name ".nmroll-$RUN-*" -delete || :; }

finish() {
	settle
	note "$@"
	exit 0
}

# claim ends the script quietly if another has the number; the controller reads who.
# Its text is under 60 bytes, so that it fits in the inode and a full disk can still take it.
claim() {
	read -r self _ </proc/self/stat
	identify "$self"
	$AS_OWNER ln -sT -- "$RUN $identity" "$RECORDS/$CLAIM" 2>/dev/null || exit 0
	note began "$CLAIM"
}

# forestall takes the claim from a switch that may still be on its way.
forestall() {
	claim
	finish refused "the connection was lost before its switch began"
}

# rescue PORTS ENV WHICH has Hadoop's launcher do what a supervisor does not.
rescue() {
	[ -n "$RESCUE" ] && stop "$1" && start "$1" "$2" sh -c "$RESCUE" &&
		finish stuck "its unit or start command does not start it, so Hadoop's launcher has, on the $3 files"
}

# go_on COMMAND... takes the place of a put-back where there is nothing to go back to.
go_on() {
	! running || finish stuck "it is left running on the new files, as there are no older ones that start it"
	stop "$NEW_PORT" && start_again "$NEW_PORT" "$NEW_ENV" "$@" && finish switched
	! running && rescue "$NEW_PORT" "$NEW_ENV" new
	finish stuck "the NodeManager does not come up on the new files, and there are no older ones that start it"
}

switch() {
	claim
	flush "$record/journal" "$RECORDS"
	hashed=$(stamps)
	still_absent
	each "$GUARDS$FORWARD" unchanged
	each "$FORWARD" still_staged
	each "$FORWARD" link_next
	each "$EVER_CHANGED" sweep
	rm -f -- "$EVERY_UPLOAD"-*
	open_output
	[ "$NO_RESTART" = false ] || { move "$FORWARD" && finish switched; move "$BACKWARD"; finish restored; }
	find_nodemanager
	[ "$process" = "$PROCESS" ] || finish refused "the NodeManager has restarted or stopped since the plan"

	stop "$OLD_PORT" first
	moved=false
	move "$FORWARD" && moved=true && start "$NEW_PORT" "$NEW_ENV" "$@" && finish switched
	note said "$(said)"
	[ "$moved$ONE_WAY" != truetrue ] || go_on "$@"
	stop "$NEW_PORT"
	if move "$BACKWARD" || move "$BACKWARD"; then
		start_again "$OLD_PORT" "$OLD_ENV" "$@" && finish restored
		# What it seemed to have from a profile may be what stops it.
		[ -z "$STOP" ] && [ "$BARE_ENV" != "$OLD_ENV" ] && stop "$OLD_PORT" && start "$OLD_PORT" "$BARE_ENV" "$@" && finish restored
		rescue "$OLD_PORT" "$OLD_ENV" old
		finish stuck "the NodeManager does not start on the files that it ran on before"
	fi
	start_again 0000 "$OLD_ENV" "$@"
	finish stuck "its files could not be put back"
}

# detached outlives the connection: its own output aside, nothing ties it to the session.
detached() {
	trap '' HUP PIPE
	switch "$@" 2>/dev/null &
	wait $!
}

unstage() { $AS_OWNER rm -f -- "$old" "$new" "$old.next" "$new.next"; }

# conclude drops the staged copies and the records that the controller names.
# The verdict follows the copies, so that the next run knows by its absence that some may be left.
conclude() {
	each "$FORWARD" unstage || exit
	[ -z "$VERDICT" ] || note verdict "$VERDICT"
	for name; do $AS_OWNER rm -rf -- "$RECORDS/$name"; done
	$AS_OWNER rmdir -- "$RECORDS" "${RECORDS%/*}/jars" "${RECORDS%/*}"/conf/* "${RECORDS%/*}/conf" "${RECORDS%/*}" 2>/dev/null || :
}

"$verb" "$@"
