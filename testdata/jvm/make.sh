#!/bin/bash
# Records the thread dumps and GC logs in this folder with real JVMs.
#
#   JDK8=/path JDK11=/path JDK17=/path JDK21=/path JDK25=/path ./make.sh
#
# jstack -F and jhsdb need the right to ptrace, and a JVM whose symbols are not stripped.
# tests/e2e/test_jvm_files.py counts the logs' pauses for itself.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
pid=
trap '[ -z "$pid" ] || kill -9 "$pid"; rm -rf "$work"' EXIT
cd "$work"
mkdir dumps gc
"$JDK8/bin/javac" -d . "$here/Troubled.java"

start() { # JDK MODE
  "$1/bin/java" -XX:+UseSerialGC -cp . Troubled "$2" >stdout 2>stderr &
  pid=$!
  until grep -q ready stdout; do sleep 0.2; done
}

stop() {
  kill "$pid"
  wait "$pid" || true
  pid=
}

start "$JDK8" threads
"$JDK8/bin/jstack" "$pid" >dumps/jdk8-jstack.txt
"$JDK8/bin/jstack" -F "$pid" >dumps/jdk8-forced.txt
kill -3 "$pid" && sleep 1 && cp stdout dumps/jdk8-kill3.out
cp stderr dumps/jdk8-threadinfo.txt
stop

start "$JDK11" threads
"$JDK11/bin/jstack" -l "$pid" >dumps/jdk11-jstack-l.txt
stop

start "$JDK17" threads
"$JDK17/bin/jhsdb" jstack --pid "$pid" >dumps/jdk17-jhsdb.txt
stop

start "$JDK21" threads
"$JDK21/bin/jcmd" "$pid" Thread.dump_to_file "$work/dumps/jdk21-dump-to-file.txt" >/dev/null
cp stderr dumps/jdk21-threadinfo.txt
stop

start "$JDK21" class-init
"$JDK21/bin/jstack" "$pid" >dumps/jdk21-class-init.txt
stop

start "$JDK25" threads
"$JDK25/bin/jcmd" "$pid" Thread.print -l >dumps/jdk25-jcmd.txt
"$JDK25/bin/jcmd" "$pid" Thread.dump_to_file "$work/dumps/jdk25-dump-to-file.txt" >/dev/null
stop

churn() { # JDK NAME OPTION...
  "$1/bin/java" -Xms32m -Xmx32m "${@:3}" -cp . Troubled heap 2400 >"gc/$2.log"
}

details=(-XX:+PrintGCDetails -XX:+PrintGCDateStamps -XX:+PrintGCTimeStamps)
churn "$JDK8" jdk8-g1 -XX:+UseG1GC "${details[@]}" -XX:+PrintGCApplicationStoppedTime
churn "$JDK8" jdk8-cms -XX:+UseConcMarkSweepGC "${details[@]}" -XX:+PrintTenuringDistribution \
  -XX:+CMSScavengeBeforeRemark -XX:+PrintReferenceGC
churn "$JDK8" jdk8-parallel -XX:+UseParallelGC "${details[@]}" -XX:+PrintHeapAtGC
churn "$JDK8" jdk8-serial -XX:+UseSerialGC -verbose:gc
churn "$JDK11" jdk11-g1 -XX:+UseG1GC -Xlog:gc,safepoint:stdout:timemillis,pid,tid,level
churn "$JDK21" jdk21-parallel -XX:+UseParallelGC -Xlog:gc:stdout:none
churn "$JDK21" jdk21-shenandoah -XX:+UseShenandoahGC -Xlog:gc:stdout:uptimenanos
churn "$JDK21" jdk21-zgc -XX:+UseZGC -Xlog:gc,gc+phases:stdout:uptimemillis,tags
churn "$JDK25" jdk25-zgc -XX:+UseZGC -Xlog:gc,gc+phases,safepoint:stdout:utctime,level,tags
churn "$JDK25" jdk25-g1 -XX:+UseG1GC '-Xlog:gc*:stdout:time,uptime,level,tags'

# One run, both whole and rotated.
mkdir gc/rotated
churn "$JDK21" jdk21-serial -XX:+UseSerialGC -Xlog:gc '-Xlog:gc*:file=gc/rotated/gc.log::filecount=9,filesize=4k'

rm -rf "$here/dumps" "$here/gc"
mv dumps gc "$here"
