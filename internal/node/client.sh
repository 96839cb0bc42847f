#!/bin/sh
# Reads or replaces one file on a host where Spark is submitted. Usage: client.sh VERB PATH [ARG...]
export LC_ALL=C PATH="$PATH:/usr/bin:/bin"
cd / || exit
verb=$1 path=$2 text=$TEXT
shift 2
# It may hold a secret, which no child needs in its environment.
unset TEXT

fail() {
	echo "$*" >&2
	exit 1
}

# look MARK LIMIT writes nothing. It follows each link itself, so as to list everything on the way to the file.
look() {
	echo "$1account" && id -u && id -G
	echo "$1way"
	real='' rest=$path/ links=0
	while [ -n "$rest" ]; do
		next=${real%/}/${rest%%/*} rest=${rest#*/}
		stat --printf '%f %u %g %s %Y %n\0' -- "$next" 2>/dev/null
		[ -L "$next" ] || { real=$next && continue; }
		[ $((links += 1)) -le 40 ] || fail "its links go round in a loop"
		rest=$(readlink -- "$next")/$rest
		case $rest in /*) real='' ;; esac
	done
	echo "$1real" && printf %s "$real"
	[ ! -x "${real%/*}/" ] || echo "$1entered"
	[ ! -w "${real%/*}/" ] || echo "$1writable"
	[ -f "$real" ] && [ -r "$real" ] || return 0
	echo "$1data" && head -c "$2" -- "$real"
}

digest() {
	sum=absent
	[ -e "$path" ] || [ -L "$path" ] || return 0
	sum=$(sha256sum <"$path") && sum=${sum%% *}
}

flush() { dd if=/dev/null conv=fsync status=none 1<"$1"; }

# replace FROM TO BACKUP gives the file the bytes of TEXT, and prints BACKUP if it made that. If it fails, the file is as it was.
replace() {
	new=$(mktemp -- "${path%/*}/.nmroll-XXXXXXXXXX") || exit
	old=$new.old
	trap 'rm -f -- "$new" "$old"' EXIT
	printf %s "$text" | dd of="$new" conv=fsync status=none || exit
	if [ "$1" = absent ]; then
		chmod 644 -- "$new"
	else
		# Unlike chown, cp keeps ACLs and labels, but says nothing where it cannot keep the owner.
		cp -a --attributes-only -- "$path" "$new" && chown --reference="$path" -- "$new" && touch -- "$new" &&
			cp -a -- "$path" "$old" && flush "$old"
	fi || exit
	digest || exit
	# Hosts may share the file, and another has then done the work.
	[ "$sum" != "$2" ] || return 0
	[ "$sum" = "$1" ] || fail "it has changed since the diff"
	[ "$1" = absent ] || { mv -T -- "$old" "$3" && printf %s "$3"; } || exit
	mv -fT -- "$new" "$path" || exit
	flush "${path%/*}/" || :
}

"$verb" "$@"
