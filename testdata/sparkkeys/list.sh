#!/bin/sh
# Lists Spark's keys from its jars on Maven Central. Needs Maven and Java 17.
#   testdata/sparkkeys/list.sh >internal/sparklint/keys.txt
set -eu
here=$(dirname "$0")
classpaths=$(mktemp -d)
trap 'rm -r "$classpaths"' EXIT
for build in 2.4.8/2.11 3.5.5/2.12 4.0.1/2.13; do
	mvn --batch-mode --quiet --file "$here/pom.xml" dependency:build-classpath \
		-Drelease="${build%/*}" -Dscala="${build#*/}" -Dmdep.outputFile="$classpaths/${build%/*}" >&2
done
java "$here/Keys.java" "$classpaths"/*
