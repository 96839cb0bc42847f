#!/bin/sh
# Installs the packages that the lab lacks, or says which they are. Prints the JDK's home.
# With the argument "slow", it adds those of the slow tests.
set -eu

slow=
[ "${1:-}" != slow ] || slow="krb5kdc:krb5-kdc kadmin.local:krb5-admin-server kinit:krb5-user curl:curl openssl:openssl chromium:chromium"

die() {
	echo "lab: $*" >&2
	exit 1
}

# Hadoop 3.4 and Spark 3.5 are made for Java 17. They run the lab on 21, and Debian 13 has no 17.
find_jdk() {
	for home in "${JAVA_HOME:-}" /usr/lib/jvm/*; do
		if [ -x "$home/bin/javac" ] && grep -Eqs '^JAVA_VERSION="(17|21)[."]' "$home/release"; then
			readlink -f "$home"
			return
		fi
	done
	return 1
}

missing_packages() {
	find_jdk >/dev/null || printf ' %s' openjdk-17-jdk-headless
	for need in mvn:maven sshd:openssh-server ssh:openssh-client sudo:sudo ip:iproute2 \
		nsenter:util-linux setpriv:util-linux bash:bash ps:procps nft:nftables $slow; do
		command -v "${need%:*}" >/dev/null || printf ' %s' "${need#*:}"
	done
}

missing=$(missing_packages)
if [ -n "$missing" ]; then
	command -v apt-get >/dev/null || die "this machine has no apt; install its equivalents of:$missing"
	export DEBIAN_FRONTEND=noninteractive
	apt-get update -qq >&2 || :
	apt-cache show openjdk-17-jdk-headless 2>/dev/null | grep -q . || missing=$(echo "$missing" | sed s/jdk-17/jdk-21/)
	echo "lab: installing$missing" >&2
	# shellcheck disable=SC2086 # a list of names
	apt-get install -qq --no-install-recommends $missing >/dev/null ||
		die "apt could not install all of:$missing (JAVA_HOME may name any JDK 17 or 21)"
	# Debian starts a server that it installs. The lab wants only the program.
	case $missing in *openssh-server*) systemctl disable --now ssh.socket ssh.service >/dev/null 2>&1 || : ;; esac
	case $missing in *krb5-kdc*) systemctl disable --now krb5-kdc.service >/dev/null 2>&1 || : ;; esac
	case $missing in *krb5-admin-server*) systemctl disable --now krb5-admin-server.service >/dev/null 2>&1 || : ;; esac
fi
find_jdk || die "found no JDK 17 or 21; set JAVA_HOME to one"
