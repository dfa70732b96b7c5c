#include "common/settings/table.h"

#include <algorithm>

namespace howdah::settings {
namespace {

using enum Form;

constexpr Setting kCluster[] = {
    {"fs.defaultFS", kText, "", "`hdfs://HOST:PORT`, or `hdfs://NS` for a nameservice"},
    {"dfs.namenode.rpc-address", kAddress, "(that of `fs.defaultFS`)", "Where the only NameNode listens"},
    {"dfs.permissions.superusergroup", kText, "supergroup", "Its members are superusers"},
    {"howdah.log.file.size", kSize, "32m", "One file of a daemon's log, with `--log`"},
    {"howdah.log.files", kInteger, "5", "How many are kept"},
};

constexpr Setting kSecurity[] = {
    {"howdah.cluster.key.file", kText, "(`cluster.key` beside the site files)", "The cluster key"},
    {"dfs.block.access.token.lifetime", kMinutes, "10h", "How long a block token lasts"},
    {"dfs.namenode.delegation.token.renew-interval", kMilliseconds, "1d",
     "How long a token lasts from each renewal"},
    {"dfs.namenode.delegation.token.max-lifetime", kMilliseconds, "7d", "How long it can be renewed"},
    {"howdah.token.max-lifetime", kMilliseconds, "30d",
     "The longest that an ordinary user's `howdah token issue` may ask for"},
    {"howdah.webhdfs.permit.lifetime", kMilliseconds, "5m", "How long the URL of a WebHDFS redirect is good"},
    {"howdah.audit.enabled", kBool, "true", "Whether the NameNode keeps an audit log"},
    {"howdah.audit.dir", kText, "(in the NameNode's folder)", "Where"},
    {"howdah.audit.file.size", kSize, "256m", "One file of it"},
    {"howdah.audit.files", kInteger, "8", "How many are kept"},
    {"howdah.tls.enabled", kBool, "false", "TLS for all traffic between Howdah's own programs"},
    {"howdah.tls.authority.file", kText, "(`cluster-ca.pem` beside the site files)",
     "The certificate that clients trust"},
    {"howdah.tls.admit.plaintext", kBool, "false", "With TLS on, still serve stock clients on other hosts"},
    {"howdah.tls.plaintext.clusters", kText, "",
     "Other clusters, by `HOST:PORT` or nameservice, that have no TLS"},
    {"howdah.https.certificate.file", kText, "", "A site's own certificate for HTTPS, in PEM"},
    {"howdah.https.key.file", kText, "", "Its key"},
    {"howdah.trusted.networks", kText, "",
     "CIDR ranges, with commas between them, whose callers are who they say"},
    {"hadoop.security.authentication", kChoice, "simple",
     "`simple` or `kerberos`. See [Kerberos](kerberos.md)"},
    {"hadoop.security.auth_to_local", kText, "DEFAULT", "The rules that make users of principals"},
    {"dfs.namenode.kerberos.principal", kText, "",
     "The NameNodes' principal, such as `nn/_HOST@EXAMPLE.COM`"},
    {"dfs.namenode.kerberos.principal.pattern", kText, "",
     "A glob of the principals that a client accepts in its place"},
    {"dfs.namenode.keytab.file", kText, "", "Its keytab"},
    {"yarn.resourcemanager.principal", kText, "", "The ResourceManagers' principal"},
    {"yarn.resourcemanager.principal.pattern", kText, "", "A glob, as for the NameNodes"},
    {"yarn.resourcemanager.keytab", kText, "", "Its keytab"},
    {"dfs.web.authentication.kerberos.principal", kText, "",
     "The principal for SPNEGO, such as `HTTP/_HOST@EXAMPLE.COM`"},
    {"dfs.web.authentication.kerberos.keytab", kText, "", "Its keytab"},
    {"hadoop.http.authentication.kerberos.principal", kText, "", "The same, if that is not set"},
    {"hadoop.http.authentication.kerberos.keytab", kText, "", "Its keytab"},
    {"ipc.client.fallback-to-simple-auth-allowed", kBool, "false",
     "Whether a client with Kerberos may use a server without"},
    {"hadoop.proxyuser.NAME.hosts", kText, "", "From where that user may act for others"},
    {"hadoop.proxyuser.NAME.users", kText, "", "For which users"},
    {"hadoop.proxyuser.NAME.groups", kText, "", "For the members of which groups"},
};

constexpr Setting kFailover[] = {
    {"dfs.nameservices", kText, "", "The names of file systems that have several NameNodes"},
    {"dfs.nameservice.id", kText, "", "Which of those the daemons serve"},
    {"dfs.internal.nameservices", kText, "", "The same"},
    {"dfs.ha.namenodes.NS", kText, "", "The ids of the NameNodes. Two or more turn failover on"},
    {"dfs.namenode.rpc-address.NS.ID", kAddress, "", "Where that NameNode listens"},
    {"dfs.ha.namenode.id", kText, "(the one with an address of this host)", "Which NameNode this is"},
    {"howdah.namenode.log.address.NS.ID", kAddress, "(its host, port 8485)", "Where it takes the log"},
    {"ha.zookeeper.quorum", kText, "", "`HOST:PORT,HOST:PORT,...`, and optionally a `/path` that exists"},
    {"howdah.ha.lease", kMilliseconds, "500ms", "The lease for reads. A member that is this late is dropped"},
    {"howdah.ha.timeout", kMilliseconds, "1500ms", "A leader that is silent for this long is replaced"},
    {"ha.failover-controller.cli-check.rpc-timeout.ms", kMilliseconds, "5s",
     "How long `haadmin` waits for a member"},
    {"yarn.resourcemanager.ha.enabled", kBool, "false", "Whether there are several ResourceManagers"},
    {"yarn.resourcemanager.ha.rm-ids", kText, "", "Their ids"},
    {"yarn.resourcemanager.hostname.RM", kText, "", "The host of that ResourceManager"},
    {"yarn.resourcemanager.address.RM", kAddress, "(its host, port 8032)", "Where it listens"},
    {"yarn.resourcemanager.ha.id", kText, "(the one with an address of this host)",
     "Which ResourceManager this is"},
    {"howdah.resourcemanager.election.address.RM", kAddress, "(its host, a free port)",
     "Where the others watch it"},
    {"hadoop.zk.address", kText, "(`ha.zookeeper.quorum`)", "The ResourceManagers' ZooKeeper"},
};

constexpr Setting kNameNode[] = {
    {"dfs.namenode.name.dir", kText, "", "Its one folder"},
    {"howdah.namenode.memory", kSize, "192m", "For caches and write buffers"},
    {"howdah.namenode.threads", kInteger, "(half the cores, 1 to 8)", "Event loops"},
    {"howdah.namenode.log.segment.size", kSize, "4m", "One file of the log"},
    {"howdah.namenode.log.retain.size", kSize, "256m", "The most log that is kept for a member that lags"},
    {"howdah.namenode.hold.limit", kMilliseconds, "30s", "The longest that a call waits in the server"},
    {"howdah.namenode.election.hold.limit", kMilliseconds, "10s",
     "The longest that a call waits for an election"},
    {"howdah.namenode.startup.grace", kMilliseconds, "5s",
     "How long new blocks wait for DataNodes after a start"},
    {"howdah.namenode.lease.soft.limit", kMilliseconds, "60s",
     "After this, another writer may take a silent one's file"},
    {"dfs.namenode.lease-hard-limit-sec", kSeconds, "20m", "After this, the NameNode closes that file"},
    {"dfs.namenode.lease-recheck-interval-ms", kMilliseconds, "2s",
     "The pause between checks of the open files"},
    {"dfs.namenode.accesstime.precision", kMilliseconds, "1h",
     "Opening a file sets an access time that is older. 0: never"},
    {"dfs.namenode.fs-limits.min-block-size", kSize, "1m", "The smallest block size"},
    {"dfs.namenode.fs-limits.max-blocks-per-file", kInteger, "10000", "At most 100000"},
    {"dfs.namenode.fs-limits.max-xattrs-per-inode", kInteger, "32", "At most 128"},
    {"dfs.namenode.fs-limits.max-xattr-size", kInteger, "16384", "Bytes of name and value; at most 32768"},
    {"dfs.replication.max", kInteger, "512", "The most replicas that a file may ask for"},
    {"dfs.ls.limit", kInteger, "1000", "Entries, plus located blocks, in one page of a listing"},
    {"dfs.client-write-packet-size", kInteger, "65536", "The packet size that stock clients are told"},
    {"fs.trash.interval", kMinutes, "1440", "How long deleted files stay in the trash. 0 turns it off"},
    {"fs.trash.checkpoint.interval", kMinutes, "60", "The time between checkpoints of the trash"},
};

constexpr Setting kHealing[] = {
    {"dfs.heartbeat.interval", kSeconds, "3s", "The longest time between a DataNode's heartbeats"},
    {"dfs.namenode.heartbeat.recheck-interval", kMilliseconds, "5m",
     "A node is dead after twice this, plus ten heartbeats"},
    {"dfs.namenode.stale.datanode.interval", kMilliseconds, "30s",
     "A node that is silent for this long is avoided"},
    {"dfs.namenode.replication.max-streams", kInteger, "2", "Copies to and from one DataNode at a time"},
    {"dfs.namenode.reconstruction.pending.timeout-sec", kSeconds, "5m",
     "After this, a copy is planned again"},
    {"dfs.hosts", kText, "", "A file of the DataNodes that may join"},
    {"dfs.hosts.exclude", kText, "", "A file of the DataNodes to decommission"},
    {"net.topology.table.file.name", kText, "", "A file with a host and a rack on each line"},
    {"net.topology.script.file.name", kText, "", "A program that prints the rack of an IP address"},
    {"dfs.datanode.balance.bandwidthPerSec", kSize, "100m", "For the balancer's moves from one DataNode"},
    {"dfs.balancer.max-size-to-move", kSize, "10g", "To or from one DataNode in a round"},
};

constexpr Setting kCheckpoints[] = {
    {"howdah.secondary.log.address", kAddress, "",
     "Where it takes the log. Setting it says that there is one"},
    {"howdah.secondarynamenode.rpc-address", kAddress, "(that host, port 8486)",
     "Where NameNodes fetch its checkpoints"},
    {"dfs.namenode.checkpoint.dir", kText, "", "Its one folder"},
    {"dfs.namenode.checkpoint.period", kSeconds, "1h", "The longest time between checkpoints"},
    {"dfs.namenode.checkpoint.txns", kInteger, "1000000", "The most edits between checkpoints"},
    {"dfs.namenode.checkpoint.check.period", kSeconds, "5s", "The pause between looks at those two"},
    {"dfs.namenode.num.checkpoints.retained", kInteger, "2", "On each member"},
};

constexpr Setting kDataNode[] = {
    {"dfs.datanode.data.dir", kText, "", "Its folders, with commas between them"},
    {"dfs.datanode.address", kAddress, "127.0.0.1:9866", "The data port"},
    {"dfs.datanode.ipc.address", kAddress, "127.0.0.1:9867", "The RPC port"},
    {"dfs.datanode.hostname", kText, "(the machine's name)", "Its name in locality hints"},
    {"dfs.datanode.use.datanode.hostname", kBool, "false", "Dial the next node of a pipeline by name"},
    {"dfs.datanode.du.reserved", kSize, "0", "What to leave of each volume to other programs"},
    {"dfs.datanode.max.transfer.threads", kInteger, "4096", "Connections at once"},
    {"dfs.datanode.socket.write.timeout", kMilliseconds, "8m", "How long a reader may take no bytes"},
    {"dfs.datanode.data.transfer.bandwidthPerSec", kSize, "0", "For all its repairs. 0: no limit"},
    {"dfs.blockreport.intervalMsec", kMilliseconds, "6h", "The time between full reports"},
    {"dfs.block.scanner.volume.bytes.per.second", kSize, "1m",
     "The scanner's rate on each volume. 0 turns it off"},
    {"dfs.datanode.scan.period.hours", kHours, "504", "From the start of one scan to the start of the next"},
};

constexpr Setting kHttp[] = {
    {"dfs.namenode.http-address", kAddress, "127.0.0.1:9870", "The only NameNode's WebHDFS and pages"},
    {"dfs.namenode.http-address.NS.ID", kAddress, "127.0.0.1:9870", "The same, under failover"},
    {"dfs.datanode.http.address", kAddress, "127.0.0.1:9864", "A DataNode's WebHDFS"},
    {"dfs.namenode.secondary.http-address", kAddress, "127.0.0.1:9868", "The secondary's pages and metrics"},
    {"yarn.resourcemanager.webapp.address", kAddress, "127.0.0.1:8088", "The only ResourceManager's"},
    {"yarn.resourcemanager.webapp.address.RM", kAddress, "127.0.0.1:8088", "The same, under failover"},
    {"yarn.nodemanager.webapp.address", kAddress, "127.0.0.1:8042", "A NodeManager's"},
    {"dfs.http.policy", kText, "(HTTPS if TLS is on)",
     "`HTTP_ONLY`, `HTTPS_ONLY` or `HTTP_AND_HTTPS`, for NameNodes and DataNodes"},
    {"yarn.http.policy", kText, "(HTTPS if TLS is on)", "The same, for ResourceManagers and NodeManagers"},
    {"dfs.namenode.https-address", kAddress, "(HTTP's if set, or port 9871)", "The only NameNode's HTTPS"},
    {"dfs.namenode.https-address.NS.ID", kAddress, "(HTTP's if set, or port 9871)",
     "The same, under failover"},
    {"dfs.datanode.https.address", kAddress, "(HTTP's if set, or port 9865)", "A DataNode's HTTPS"},
    {"dfs.namenode.secondary.https-address", kAddress, "(HTTP's if set, or port 9869)",
     "The secondary's HTTPS"},
    {"yarn.resourcemanager.webapp.https.address", kAddress, "(HTTP's if set, or port 8090)",
     "The only ResourceManager's HTTPS"},
    {"yarn.resourcemanager.webapp.https.address.RM", kAddress, "(HTTP's if set, or port 8090)",
     "The same, under failover"},
    {"yarn.nodemanager.webapp.https.address", kAddress, "(HTTP's if set, or port 8044)",
     "A NodeManager's HTTPS"},
    {"howdah.metrics.open", kBool, "false", "Serve `/metrics` to other hosts without a token"},
    {"howdah.http.host.names", kText, "", "More names for `Host`, with commas between them"},
    {"howdah.http.max.connections", kInteger, "1024", "For each daemon"},
    {"howdah.http.idle.time", kSeconds, "60s", "For the next request's header to arrive"},
    {"howdah.http.body.idle.time", kSeconds, "10m", "For a body to make any progress"},
};

constexpr Setting kClient[] = {
    {"dfs.replication", kInteger, "3", "Replicas of a new file's blocks"},
    {"dfs.blocksize", kSize, "128m", "A new file's block size"},
    {"dfs.checksum.type", kChoice, "CRC32C", "`CRC32C` or `CRC32`"},
    {"dfs.bytes-per-checksum", kInteger, "512", "The bytes that one checksum covers"},
    {"dfs.checksum.combine.mode", kChoice, "MD5MD5CRC",
     "`MD5MD5CRC` or `COMPOSITE_CRC`. The kind of a file's checksum"},
    {"fs.permissions.umask-mode", kOctal, "022", "The rights that new files lack"},
    {"dfs.client.socket-timeout", kMilliseconds, "60s", "How long a DataNode, or its peer, may stay silent"},
    {"dfs.client.block.write.replace-datanode-on-failure.enable", kBool, "true",
     "Add a node to a pipeline that lost one"},
    {"dfs.client.use.datanode.hostname", kBool, "false", "Dial DataNodes by name"},
    {"dfs.client.cache.drop.behind.reads", kBool, "false",
     "Keep what is read from disk out of the page cache"},
    {"howdah.client.packet.size", kSize, "512k", "The largest packet that a writer sends; at most `2m`"},
    {"howdah.client.read.local", kBool, "true", "`false` reads local replicas over TCP too"},
    {"howdah.client.retry.first-call", kBool, "false",
     "Whether to wait for a NameNode that has never answered. Tasks do"},
    {"howdah.client.retry.time", kMilliseconds, "30s", "How long to wait for a NameNode to come back"},
    {"hadoop.shell.delete.limit.num.files", kInteger, "100", "`-rm -safely` asks before it deletes more"},
    {"howdah.mount.staging.dir", kText, "(`$TMPDIR`, else `/var/tmp`)", "Where the mount keeps local copies"},
};

constexpr Setting kResourceManager[] = {
    {"yarn.resourcemanager.address", kAddress, "127.0.0.1:8032", "Where the only one listens"},
    {"yarn.resourcemanager.hostname", kText, "", "Its host, if the port is the usual one"},
    {"yarn.resourcemanager.bind-host", kText, "", "Listen here instead, such as on `0.0.0.0`"},
    {"yarn.app.mapreduce.am.job.client.port-range", kText, "(any free port)",
     "Where AppMasters listen, such as `50100-50200`"},
    {"yarn.resourcemanager.fs.state-store.uri", kText, "/system/resourcemanager",
     "Where it keeps the state of jobs"},
    {"yarn.resourcemanager.connect.max-wait.ms", kMilliseconds, "15m",
     "How long others wait for one to come back"},
    {"yarn.resourcemanager.max-completed-applications", kInteger, "1000", "The ended jobs that it remembers"},
    {"mapreduce.jobhistory.max-age-ms", kMilliseconds, "7d", "How long it remembers them"},
    {"yarn.nm.liveness-monitor.expiry-interval-ms", kMilliseconds, "10s",
     "A silent NodeManager is lost after this"},
    {"yarn.am.liveness-monitor.expiry-interval-ms", kMilliseconds, "30s",
     "A silent AppMaster is replaced after this"},
    {"howdah.scheduler.locality.wait", kMilliseconds, "1s",
     "How long a map waits for a node that has its input"},
    {"howdah.scheduler.preemption.wait", kMilliseconds, "5s",
     "How long a job waits before it takes its share by force"},
};

constexpr Setting kNodeManager[] = {
    {"yarn.nodemanager.local-dirs", kText, "", "Its one folder, for jobs' files and map output"},
    {"yarn.nodemanager.address", kAddress, "127.0.0.1:8041", "Where it listens"},
    {"yarn.nodemanager.bind-host", kText, "", "Listen here instead, such as on `0.0.0.0`"},
    {"yarn.nodemanager.hostname", kText, "(the host of that)", "The name that others dial"},
    {"yarn.nodemanager.resource.cpu-vcores", kInteger, "(the cores)", "Tasks at once"},
    {"yarn.nodemanager.resource.memory-mb", kInteger, "(3/4 of the memory)", "For all tasks"},
    {"yarn.nodemanager.localizer.cache.target-size-mb", kInteger, "10240",
     "The limit of its cache of jobs' files"},
    {"howdah.nodemanager.datanode", kText, "(any on its host)",
     "The `IP:PORT` of the DataNode whose blocks are local"},
    {"yarn.app.mapreduce.am.resource.mb", kInteger, "1536", "It kills an AppMaster that holds more"},
    {"howdah.nodemanager.min.user.id", kInteger, "1000", "It runs no job of an account below this"},
    {"howdah.nodemanager.allowed.system.users", kText, "", "Exceptions to that, with commas between them"},
    {"howdah.nodemanager.confine", kBool, "true", "Hide the daemons' files from jobs of their own account"},
    {"howdah.nodemanager.hidden.paths", kText, "", "More paths to hide from those"},
};

constexpr Setting kJobs[] = {
    {"mapreduce.framework.name", kChoice, "local",
     "`local` or `yarn`. Whether jobs run on this machine or the cluster"},
    {"mapreduce.job.name", kText, "(the program's)", "The name in lists of jobs"},
    {"mapreduce.job.maps", kInteger, "(by the input)", "A hint, for Streaming and `RowNumbers`"},
    {"mapreduce.job.reduces", kInteger, "(one for 128 MiB, up to the cores)", "At most 20000"},
    {"mapreduce.map.memory.mb", kInteger, "512", "A map's memory; at least 64"},
    {"mapreduce.reduce.memory.mb", kInteger, "512", "A reducer's"},
    {"mapreduce.task.io.sort.mb", kInteger, "(3/8 of the map's memory)",
     "The sort buffer; it can only be lowered"},
    {"mapreduce.task.io.sort.factor", kInteger, "10", "A map with more spills merges them"},
    {"mapreduce.job.cache.files", kText, "", "What `-files` sets"},
    {"mapreduce.job.cache.archives", kText, "", "What `-archives` sets"},
    {"howdah.mapreduce.uploads.size", kSize, "2g", "The limit of a user's cache of submitted files"},
    {"mapreduce.local.map.tasks.maximum", kInteger, "(the cores)", "Tasks at once, in local mode"},
    {"mapreduce.cluster.local.dir", kText, "(`$TMPDIR`, else `/tmp`)", "Map output, in local mode"},
    {"mapreduce.map.maxattempts", kInteger, "4", "The failures of one map that fail the job"},
    {"mapreduce.reduce.maxattempts", kInteger, "4", "The same for a reducer"},
    {"mapreduce.map.failures.maxpercent", kInteger, "0", "The share of maps that a job may do without"},
    {"mapreduce.reduce.failures.maxpercent", kInteger, "0", "The same for reducers"},
    {"mapreduce.am.max-attempts", kInteger, "4", "The failures of the AppMaster that fail the job"},
    {"mapreduce.task.timeout", kMilliseconds, "10m",
     "An attempt that makes no progress for this long fails. 0: never"},
    {"mapreduce.task.stuck.timeout-ms", kMilliseconds, "10m", "The same for one that does not start"},
    {"mapreduce.reduce.shuffle.read.timeout", kMilliseconds, "60s",
     "How long a reducer waits for a silent NodeManager"},
    {"mapreduce.task.userlog.limit.kb", kInteger, "(1024)",
     "For each of an attempt's two logs; at most 8192"},
    {"mapreduce.map.speculative", kBool, "(`true` on a cluster)", "Whether slow maps get a second attempt"},
    {"mapreduce.reduce.speculative", kBool, "(`true` on a cluster)", "The same for reducers"},
    {"howdah.job.speculative.minimum-runtime", kMilliseconds, "10s", "No younger attempt counts as slow"},
    {"mapreduce.job.speculative.slowtaskthreshold", kNumber, "1", "How much slower than the rest it must be"},
    {"mapreduce.job.speculative.minimum-allowed-tasks", kInteger, "10",
     "Second attempts that may run at once"},
    {"mapreduce.job.speculative.speculative-cap-running-tasks", kNumber, "0.1",
     "Or this share of the running tasks"},
    {"mapreduce.job.speculative.speculative-cap-total-tasks", kNumber, "0.01", "Or this share of all"},
    {"mapreduce.job.speculative.retry-after-speculate", kMilliseconds, "15s",
     "The pause after a second attempt starts"},
    {"mapreduce.job.speculative.retry-after-no-speculate", kMilliseconds, "1s",
     "The pause after a look that found none"},
};

constexpr Setting kFormats[] = {
    {"mapreduce.input.fileinputformat.input.dir.recursive", kBool, "false",
     "Without it, a subfolder is an error"},
    {"mapreduce.input.fileinputformat.split.minsize", kSize, "1", "The smallest split"},
    {"mapreduce.input.fileinputformat.split.maxsize", kSize, "(a block, or less if cores would idle)",
     "The largest"},
    {"howdah.input.combine", kBool, "(when there are many)", "Whether small files share a map"},
    {"mapreduce.input.lineinputformat.linespermap", kInteger, "1", "For `NLines`"},
    {"mapreduce.input.keyvaluelinerecordreader.key.value.separator", kText, "(a tab)",
     "Between an input's key and value"},
    {"textinputformat.record.delimiter", kText, "(any end of line)", "What ends a record of text"},
    {"fixedlengthinputformat.record.length", kInteger, "", "The bytes of a fixed record"},
    {"mapreduce.output.textoutputformat.separator", kText, "(a tab)", "Between the fields of an output line"},
    {"mapreduce.output.fileoutputformat.compress", kBool, "false", "Whether output is compressed"},
    {"mapreduce.output.fileoutputformat.compress.codec", kText, "deflate", "A codec's name or class"},
    {"mapreduce.output.fileoutputformat.compress.type", kText, "RECORD",
     "For a SequenceFile: `NONE`, `RECORD` or `BLOCK`"},
    {"io.seqfile.compress.blocksize", kInteger, "1000000", "The raw bytes at which such a block closes"},
    {"mapreduce.mapper.regex", kText, "", "What the `grep` example looks for"},
    {"mapreduce.mapper.regexgroup", kInteger, "0", "The group of it that is counted"},
};

constexpr Setting kStreaming[] = {
    {"stream.PHASE.input.field.separator", kText, "(a tab)",
     "Between the key and value that `map` or `reduce` gets"},
    {"stream.PHASE.output.field.separator", kText, "(a tab)", "Between the fields that it prints"},
    {"stream.num.PHASE.output.key.fields", kInteger, "1", "How many of those are the key"},
    {"stream.PHASE.input", kText, "text", "No other form is supported"},
    {"stream.PHASE.output", kText, "text", "The same"},
    {"stream.map.input.ignoreKey", kBool, "(`true` for lines)", "With `false`, each line follows its offset"},
    {"stream.non.zero.exit.is.failure", kBool, "true",
     "Whether a program's exit status can fail its attempt"},
    {"stream.stderr.reporter.prefix", kText,
     "reporter:", "What starts a counter or a status on standard error"},
    {"stream.jobconf.truncate.limit", kInteger, "-1", "The longest setting in a program's environment"},
    {"mapreduce.map.env", kText, "(`mapred.child.env`)", "`NAME=VALUE,...` for mappers"},
    {"mapreduce.reduce.env", kText, "(`mapred.child.env`)", "The same for reducers"},
    {"mapred.child.env", kText, "", "The same for both"},
    {"mapreduce.map.output.key.field.separator", kText, "(a tab)", "Between the fields of a key"},
    {"mapreduce.partition.keypartitioner.options", kText, "",
     "The fields that choose a reducer, such as `-k1,2`"},
    {"num.key.fields.for.partition", kInteger, "", "The same, as a count of first fields"},
    {"mapreduce.partition.keycomparator.options", kText, "", "The order of keys, such as `-k2,2nr`"},
    {"mapreduce.job.output.key.comparator.class", kText, "", "`KeyFieldBasedComparator` turns that order on"},
    {"mapreduce.job.output.group.comparator.class", kText, "",
     "Checked only: a program finds its own groups"},
    {"mapreduce.totalorderpartitioner.path", kText, "_partition.lst",
     "The bounds for `TotalOrderPartitioner`"},
    {"fs.local.block.size", kSize, "32m", "The largest split of a local file"},
    {"stream.map.streamprocessor", kText, "", "What `-mapper` sets for a program"},
    {"stream.combine.streamprocessor", kText, "", "The same for `-combiner`"},
    {"stream.reduce.streamprocessor", kText, "", "The same for `-reducer`"},
    {"mapred.mapper.class", kText, "(`mapreduce.job.map.class`)", "What `-mapper` sets for a class"},
    {"mapred.combiner.class", kText, "", "The same for `-combiner`"},
    {"mapred.reducer.class", kText, "", "The same for `-reducer`"},
    {"mapred.partitioner.class", kText, "(`mapreduce.job.partitioner.class`)", "What `-partitioner` sets"},
    {"mapred.input.format.class", kText, "(`mapreduce.job.inputformat.class`)", "What `-inputformat` sets"},
    {"mapred.output.format.class", kText, "(`mapreduce.job.outputformat.class`)",
     "What `-outputformat` sets"},
    {"mapreduce.job.map.class", kText, "", "See `mapred.mapper.class`"},
    {"mapreduce.job.partitioner.class", kText, "", "See `mapred.partitioner.class`"},
    {"mapreduce.job.inputformat.class", kText, "TextInputFormat", "See `mapred.input.format.class`"},
    {"mapreduce.job.outputformat.class", kText, "TextOutputFormat", "See `mapred.output.format.class`"},
};

constexpr Setting kPassedOn[] = {
    {"howdah.distcp.update", kBool, "false", ""},
    {"howdah.distcp.update-root", kBool, "false", ""},
    {"howdah.distcp.overwrite", kBool, "false", ""},
    {"howdah.distcp.delete", kBool, "false", ""},
    {"howdah.distcp.skip-trash", kBool, "false", ""},
    {"howdah.distcp.ignore-failures", kBool, "false", ""},
    {"howdah.distcp.skip-crc", kBool, "false", ""},
    {"howdah.distcp.dry-run", kBool, "false", ""},
    {"howdah.distcp.preserve", kText, "ugptx", ""},
    {"howdah.distcp.bytes-per-second", kSize, "0", ""},
    {"howdah.distcp.most-maps", kInteger, "", ""},
    {"howdah.distcp.source-user", kText, "", ""},
    {"howdah.distcp.target-user", kText, "", ""},
    {"howdah.distcp.draft-folder", kText, "", ""},
    {"howdah.streaming.cmdenv", kText, "", ""},
    {"howdah.streaming.bounds", kText, "", ""},
    {"howdah.streaming.lazy.output", kBool, "false", ""},
    {"mapreduce.job.user.name", kText, "", ""},
    {"mapreduce.task.attempt.id", kText, "", ""},
};

constexpr Section kSections[] = {
    {"The cluster", kCluster},
    {"Security", kSecurity},
    {"Failover", kFailover},
    {"The NameNode", kNameNode},
    {"Healing, racks and balancing", kHealing},
    {"The secondary NameNode", kCheckpoints},
    {"DataNodes", kDataNode},
    {"HTTP", kHttp},
    {"Clients", kClient},
    {"The ResourceManager", kResourceManager},
    {"NodeManagers", kNodeManager},
    {"Jobs", kJobs},
    {"Jobs' input and output", kFormats},
    {"Streaming", kStreaming},
    {"", kPassedOn},
};

bool IsPlaceholder(std::string_view part) {
  return std::ranges::all_of(part, [](char letter) { return letter >= 'A' && letter <= 'Z'; });
}

}  // namespace

std::span<const Section> Sections() { return kSections; }

bool Matches(std::string_view pattern, std::string_view key) {
  if (pattern.empty()) return key.empty();
  const std::string_view part = pattern.substr(0, pattern.find('.', 1));
  const std::string_view rest = pattern.substr(part.size());
  if (!part.starts_with('.') || !IsPlaceholder(part.substr(1))) {
    return key.starts_with(part) && Matches(rest, key.substr(part.size()));
  }
  if (key.size() < 2 || !key.starts_with('.')) return false;
  if (rest.empty()) return true;
  // A name may have dots of its own.
  for (size_t end = 1; (end = key.find('.', end + 1)) != std::string_view::npos;) {
    if (Matches(rest, key.substr(end))) return true;
  }
  return false;
}

const Setting* Find(std::string_view key) {
  for (const Section& section : kSections) {
    for (const Setting& setting : section.settings) {
      if (Matches(setting.key, key)) return &setting;
    }
  }
  return nullptr;
}

}  // namespace howdah::settings
