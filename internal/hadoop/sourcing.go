package hadoop

import (
	"slices"

	"nmroll/internal/envpatch"
)

// These two read the files that each launcher reads, in its order. Hadoop 3
// reads most of them inside functions, where `declare` is local.
const (
	hadoop2Files = `
. "$HADOOP_LIBEXEC_DIR/hadoop-layout.sh"
. "$HADOOP_CONF_DIR/hadoop-env.sh"
export YARN_CONF_DIR=$HADOOP_CONF_DIR
nmroll_script=$YARN_CONF_DIR/yarn-env.sh
. "$nmroll_script"`

	hadoop3Files = hadoop3Functions + `
nmroll_layout=$HADOOP_LIBEXEC_DIR/hadoop-layout.sh
[ -n "$HADOOP_COMMON_HOME" ] && [ -e "$HADOOP_COMMON_HOME/libexec/hadoop-layout.sh" ] && nmroll_layout=$HADOOP_COMMON_HOME/libexec/hadoop-layout.sh
. "$nmroll_layout"
export HADOOP_OPTS=${HADOOP_OPTS:--Djava.net.preferIPv4Stack=true}
nmroll_read "$HADOOP_CONF_DIR/hadoop-env.sh"
HADOOP_TOOLS_OPTIONS=${HADOOP_OPTIONAL_TOOLS//,/ }
for nmroll_profile in "$HADOOP_LIBEXEC_DIR"/shellprofile.d/*.sh "$HADOOP_CONF_DIR"/shellprofile.d/*.sh; do
	[[ $nmroll_profile = */\*.sh ]] || nmroll_read "$nmroll_profile"
done
nmroll_read "$HADOOP_CONF_DIR/hadoop-user-functions.sh"
[ -z "$HOME" ] || nmroll_read "$HOME/.hadoop-env"
nmroll_script=$HADOOP_CONF_DIR/yarn-env.sh
[ -n "$YARN_CONF_DIR" ] && [ -e "$YARN_CONF_DIR/yarn-env.sh" ] && nmroll_script=$YARN_CONF_DIR/yarn-env.sh
nmroll_read "$nmroll_script"
HADOOP_OPTS=${YARN_OPTS:-$HADOOP_OPTS}
nmroll_hooks init
[ -z "$HOME" ] || nmroll_read "$HOME/.hadooprc"
nmroll_finalize "$HADOOP_OPTS" "$HADOOP_HEAPSIZE_MAX"`

	// Of the functions that Hadoop 3 offers to its files, only these bear on the JVM's flags.
	// A profile's last hook sees the NM's own flags and size in the shared variables, and has the last word.
	hadoop3Functions = `
hadoop_add_param() { [[ ${!1} =~ $2 ]] || eval "$1=\"\${$1:+\$$1 }\$3\""; }
hadoop_add_profile() { hadoop_add_param HADOOP_SHELL_PROFILES "$1" "$1"; }
hadoop_verify_entry() { [[ " ${!1} " = *" $2 "* ]]; }
hadoop_deprecate_envvar() { [ -z "${!1}" ] || eval "$2=\$$1"; }
nmroll_read() { . "$1"; }
nmroll_hooks() {
	for nmroll_profile in $HADOOP_SHELL_PROFILES; do
		if declare -f "_${nmroll_profile}_hadoop_$1" >/dev/null; then "_${nmroll_profile}_hadoop_$1"; fi
	done
}
nmroll_finalize() {
	HADOOP_OPTS="$1 ${HADOOP_NODEMANAGER_OPTS:-$YARN_NODEMANAGER_OPTS}" HADOOP_HEAPSIZE_MAX=${YARN_NODEMANAGER_HEAPSIZE:-$2}
	nmroll_hooks finalize
	nmroll_options=$HADOOP_OPTS nmroll_heapsize=${HADOOP_HEAPSIZE_MAX:-$HADOOP_HEAPSIZE}
	HADOOP_OPTS=$1 HADOOP_HEAPSIZE_MAX=$2
}
HADOOP_SHELL_EXECNAME=yarn`
)

// Bigtop's init script reads these before it calls the launcher. Its systemd unit does not, nor does a start by hand.
const (
	sharedDefaults = "/etc/default/hadoop"
	ownDefaults    = "/etc/default/hadoop-yarn-nodemanager"
)

// IsPackageDefault reports whether a file is one that only root need be able to read.
func IsPackageDefault(path string) bool {
	return slices.Contains([]string{sharedDefaults, ownDefaults}, path)
}

// packageDefaults returns what the init script would hand to the launcher, and the files that it would take that from.
func (in Install) packageDefaults(disk Disk) (map[string]string, []envpatch.Sourced) {
	result, err := run(in.sandbox(disk), ". "+sharedDefaults+"; . "+ownDefaults, nil)
	if err != nil || result.Guessed {
		return nil, nil
	}
	return result.Exported, result.Sourced
}
