import java.io.IOException;
import java.net.URI;
import java.security.PrivilegedExceptionAction;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.TreeSet;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.CreateFlag;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Options.Rename;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.XAttrSetFlag;
import org.apache.hadoop.fs.permission.FsAction;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.ipc.RemoteException;
import org.apache.hadoop.security.UserGroupInformation;

/**
 * Usage: Differential HDFS_URI HOWDAH_URI FOLDER SEED ROUNDS. Makes the same random calls on both, as three
 * users, and compares the outcomes and the trees. Each round has a new folder, and ends if the trees differ.
 * Prints one line for each call, with tabs between: the kind of call, the call, HDFS's outcome, Howdah's,
 * and what differs in the trees.
 */
public class Differential {
  static final int STEPS = 120;
  static final int BLOCK = 1 << 20;
  static final String ADMIN = System.getProperty("user.name");
  static final List<String> USERS = List.of(ADMIN, "alice", "bob");

  /** One of the two file systems. */
  static class Side {
    final Map<String, DistributedFileSystem> clients = new HashMap<>();
    final Deque<FSDataOutputStream> openFiles = new ArrayDeque<>();
    DistributedFileSystem fs;

    Side(String uri) throws Exception {
      var settings = new Configuration();
      settings.set("dfs.client.block.write.replace-datanode-on-failure.policy", "NEVER");
      settings.setInt("dfs.client.block.write.locateFollowingBlock.initial.delay.ms", 10);
      settings.setInt("dfs.client.block.write.locateFollowingBlock.retries", 20);
      PrivilegedExceptionAction<FileSystem> connect = () -> FileSystem.newInstance(URI.create(uri), settings);
      for (String user : USERS) {
        clients.put(user, (DistributedFileSystem) UserGroupInformation.createRemoteUser(user).doAs(connect));
      }
    }

    DistributedFileSystem admin() {
      return clients.get(ADMIN);
    }

    String outcome(String user, Action action) {
      fs = clients.get(user);
      try {
        return String.valueOf(action.run(this));
      } catch (Exception error) {
        String name = error.getClass().getName();
        if (error instanceof RemoteException remote) name = remote.getClassName();
        String cause = String.valueOf(error.getMessage()).contains("by sticky bit") ? " by sticky bit" : "";
        return "throws " + name.substring(name.lastIndexOf('.') + 1) + cause;
      }
    }

    void describeTree(FileStatus status, Map<String, String> tree) throws IOException {
      tree.put(status.getPath().toUri().getPath(), describe(status));
      if (status.isFile()) return;
      for (FileStatus child : admin().listStatus(status.getPath())) describeTree(child, tree);
    }

    Map<String, String> tree(Path top) throws IOException {
      var tree = new TreeMap<String, String>();
      describeTree(admin().getFileStatus(top), tree);
      return tree;
    }

    /** A recovery takes its own time on each side, so its end is what they can agree on. */
    boolean awaitClosed(Path path, boolean answer) throws Exception {
      for (int tries = 0; !admin().isFileClosed(path); ++tries) {
        if (tries == 6000) throw new IllegalStateException(path + " stays open");
        Thread.sleep(10);
      }
      return answer;
    }

    /** How a writer learns that it has lost its file depends on timing. */
    boolean closeOldest() {
      try {
        if (!openFiles.isEmpty()) openFiles.remove().close();
        return true;
      } catch (IOException error) {
        return false;
      }
    }
  }

  interface Action {
    Object run(Side side) throws Exception;
  }

  interface Change {
    void run(Side side) throws Exception;
  }

  record Call(String kind, String arguments, Action action) {}

  static Action done(Change change) {
    return side -> {
      change.run(side);
      return "done";
    };
  }

  /** A time shows only if setTimes gave it, so a comparison tells which calls change times. */
  static String describe(FileStatus status) {
    return String.format(
        "%s %s %s:%s length=%d replication=%d block=%d modified=%s read=%s",
        status.isFile() ? "file" : "folder",
        status.getPermission(),
        status.getOwner(),
        status.getGroup(),
        status.getLen(),
        status.getReplication(),
        status.getBlockSize(),
        status.getModificationTime() < 1000 ? status.getModificationTime() : "lately",
        status.getAccessTime() < 1000 ? status.getAccessTime() : "lately");
  }

  final Random random;
  final Side hdfs;
  final Side howdah;
  Path top;
  Map<String, String> tree;

  Differential(String hdfsUri, String howdahUri, long seed) throws Exception {
    random = new Random(seed);
    hdfs = new Side(hdfsUri);
    howdah = new Side(howdahUri);
  }

  @SafeVarargs
  final <T> T oneOf(T... choices) {
    return choices[random.nextInt(choices.length)];
  }

  /** Mostly an existing path of that kind ("" for either), else any, or a new one. Never the top. */
  Path path(String kind) {
    String wanted = random.nextInt(5) == 0 ? "" : kind;
    var paths = tree.keySet().stream().skip(1).filter(path -> tree.get(path).startsWith(wanted)).toList();
    if (paths.isEmpty() || random.nextInt(8) == 0) return newPath();
    return new Path(oneOf(paths.toArray(String[]::new)));
  }

  /** Just below an existing path, which is mostly a folder. It may exist too. */
  Path newPath() {
    String kind = random.nextInt(10) == 0 ? "" : "folder";
    var parents = tree.keySet().stream().filter(path -> tree.get(path).startsWith(kind));
    return new Path(oneOf(parents.toArray(String[]::new)), oneOf("a", "b", "c", "é", "a", "b", "c", "a/b"));
  }

  /** Mostly another file in the same folder. */
  Path sibling(Path path) {
    var files =
        tree.keySet().stream()
            .filter(other -> tree.get(other).startsWith("file"))
            .map(Path::new)
            .filter(other -> other.getParent().equals(path.getParent()) && !other.equals(path))
            .toArray(Path[]::new);
    return files.length == 0 || random.nextInt(8) == 0 ? path("file") : oneOf(files);
  }

  Call randomCall() {
    Path any = path("");
    Path file = path("file");
    Path folder = path("folder");
    Path fresh = newPath();
    Path target = oneOf(fresh, fresh, path(""));
    boolean flag = random.nextBoolean();
    var mode = new FsPermission(oneOf(0777, 0777, 01777, 0755, 0666, 0644, 0700, 0500, 0333).shortValue());
    short replication = oneOf(1, 2, 3).shortValue();
    byte[] bytes = new byte[random.nextInt(12) == 0 ? oneOf(BLOCK, BLOCK + 700) : oneOf(0, 1, 512, 900)];
    random.nextBytes(bytes);
    String xattr = oneOf("user.a", "user.a", "user.b", "trusted.a", "system.a", "security.a", "raw.a");

    return switch (random.nextInt(36)) {
      case 0, 1, 2 -> call("mkdirs", side -> side.fs.mkdirs(fresh, mode), fresh, mode);
      case 3 -> call("mkdir", side -> side.fs.mkdir(fresh, mode), fresh, mode);
      case 4, 5, 6, 7, 8 -> {
        boolean parents = random.nextInt(4) != 0;
        boolean staysOpen = random.nextInt(5) == 0;
        Change create =
            side -> {
              var builder = side.fs.createFile(fresh).overwrite(flag).permission(mode);
              if (parents) builder.recursive();
              write(side, builder.replication(replication).blockSize(BLOCK).build(), bytes, staysOpen);
            };
        yield call("create", done(create), fresh, mode, flag, parents, replication, bytes.length, staysOpen);
      }
      case 9, 10 -> {
        var flags = oneOf(EnumSet.of(CreateFlag.APPEND), EnumSet.of(CreateFlag.APPEND, CreateFlag.NEW_BLOCK));
        Change append = side -> write(side, side.fs.append(file, flags, 4096, null), bytes, false);
        yield call("append", done(append), file, flags, bytes.length);
      }
      case 11 -> {
        int length = oneOf(0, 1, 512, 600, BLOCK);
        yield call("truncate", side -> side.awaitClosed(file, side.fs.truncate(file, length)), file, length);
      }
      case 12, 13 -> {
        Path[] sources = oneOf(new Path[] {sibling(file)}, new Path[] {sibling(file), sibling(file)});
        yield call("concat", done(side -> side.fs.concat(file, sources)), file, Arrays.toString(sources));
      }
      case 14, 15 -> call("rename", side -> side.fs.rename(any, target), any, target);
      case 16, 17 -> {
        Rename option = oneOf(Rename.NONE, Rename.OVERWRITE, Rename.TO_TRASH);
        yield call("rename2", done(side -> side.fs.rename(any, target, option)), any, target, option);
      }
      case 18 -> call("delete", side -> side.fs.delete(any, flag), any, flag);
      case 19 -> call("setPermission", done(side -> side.fs.setPermission(any, mode)), any, mode);
      case 20 -> {
        String owner = oneOf(null, "alice", "bob");
        String group = oneOf(null, "supergroup", "staff");
        yield call("setOwner", done(side -> side.fs.setOwner(any, owner, group)), any, owner, group);
      }
      case 21, 22 -> {
        long modified = oneOf(-1, 5, 6);
        long read = oneOf(-1, 7, 8);
        yield call("setTimes", done(side -> side.fs.setTimes(any, modified, read)), any, modified, read);
      }
      case 23 -> call("setReplication", side -> side.fs.setReplication(file, replication), file, replication);
      case 24 -> {
        long names = oneOf(-1L, Long.MAX_VALUE, 2L, 5L);
        long space = oneOf(-1L, Long.MAX_VALUE, 2L * BLOCK, 4L * BLOCK);
        yield call("setQuota", done(side -> side.fs.setQuota(folder, names, space)), folder, names, space);
      }
      case 25, 26 -> {
        var flags = oneOf(EnumSet.allOf(XAttrSetFlag.class), EnumSet.of(oneOf(XAttrSetFlag.values())));
        byte[] value = Arrays.copyOf(bytes, Math.min(bytes.length, 20_000));
        Change set = side -> side.fs.setXAttr(any, xattr, value, flags);
        yield call("setXAttr", done(set), any, xattr, value.length, flags);
      }
      case 27 ->
          oneOf(
              call("removeXAttr", done(side -> side.fs.removeXAttr(any, xattr)), any, xattr),
              call("getXAttr", side -> Arrays.hashCode(side.fs.getXAttr(any, xattr)), any, xattr),
              call("getXAttrs", side -> new TreeSet<>(side.fs.getXAttrs(any).keySet()), any),
              call("listXAttrs", side -> new TreeSet<>(side.fs.listXAttrs(any)), any));
      case 28, 29 ->
          oneOf(
              call("close", Side::closeOldest),
              call("recoverLease", side -> side.awaitClosed(file, side.fs.recoverLease(file)), file));
      case 30, 31 -> call("read", side -> read(side, file), file);
      case 32, 33 ->
          oneOf(
              call("getContentSummary", side -> side.fs.getContentSummary(any).toString(true), any),
              call("getQuotaUsage", side -> side.fs.getQuotaUsage(folder), folder));
      default -> randomQuestion(any);
    };
  }

  Call randomQuestion(Path path) {
    FsAction access = oneOf(FsAction.values());
    return oneOf(
        call("getFileStatus", side -> describe(side.fs.getFileStatus(path)), path),
        call("getFileLinkStatus", side -> describe(side.fs.getFileLinkStatus(path)), path),
        call("listStatus", side -> names(side.fs.listStatus(path)), path),
        call("listLocatedStatus", side -> side.fs.listLocatedStatus(path).hasNext(), path),
        call("getFileBlockLocations", side -> blocks(side, path), path),
        call("access", done(side -> side.fs.access(path, access)), path, access),
        call("isFileClosed", side -> side.fs.isFileClosed(path), path),
        call("getBlockSize", side -> side.fs.getClient().getBlockSize(path.toString()), path),
        call("getAclStatus", side -> side.fs.getAclStatus(path), path),
        call("getStoragePolicy", side -> side.fs.getStoragePolicy(path).getName(), path),
        call("getErasureCodingPolicy", side -> side.fs.getErasureCodingPolicy(path), path),
        call("getEZForPath", side -> side.fs.getEZForPath(path), path));
  }

  static Call call(String kind, Action action, Object... arguments) {
    return new Call(kind, Arrays.toString(arguments), action);
  }

  static void write(Side side, FSDataOutputStream output, byte[] bytes, boolean staysOpen)
      throws IOException {
    output.write(bytes);
    output.hflush();
    if (staysOpen) side.openFiles.add(output);
    else output.close();
  }

  static String read(Side side, Path path) throws IOException {
    try (var input = side.fs.open(path)) {
      byte[] bytes = input.readAllBytes();
      return bytes.length + " bytes with hash " + Arrays.hashCode(bytes);
    }
  }

  static List<String> names(FileStatus[] entries) {
    return Arrays.stream(entries).map(entry -> entry.getPath().getName()).toList();
  }

  static List<String> blocks(Side side, Path path) throws IOException {
    var locations = side.fs.getFileBlockLocations(path, 0, Long.MAX_VALUE);
    return Arrays.stream(locations).map(block -> block.getOffset() + "+" + block.getLength()).toList();
  }

  List<String> compareTrees() throws IOException {
    tree = hdfs.tree(top);
    var ours = howdah.tree(top);
    var paths = new TreeSet<>(tree.keySet());
    paths.addAll(ours.keySet());
    var differences = new ArrayList<String>();
    for (String path : paths) {
      if (!String.valueOf(tree.get(path)).equals(String.valueOf(ours.get(path)))) {
        differences.add(path + " is " + tree.get(path) + " but " + ours.get(path));
      }
    }
    return differences;
  }

  void playRound(Path folder) throws Exception {
    top = folder;
    for (Side side : List.of(hdfs, howdah)) {
      side.admin().mkdirs(top);
      side.admin().setPermission(top, new FsPermission((short) 0777));
    }
    // Without refusals for permissions, more calls get as far as quotas and leases.
    boolean isAdminOnly = random.nextBoolean();
    var differences = compareTrees();
    for (int step = 0; step < STEPS && differences.isEmpty(); ++step) {
      String user = isAdminOnly ? ADMIN : oneOf(ADMIN, "alice", "alice", "bob");
      Call call = randomCall();
      String theirs = hdfs.outcome(user, call.action);
      String ours = howdah.outcome(user, call.action);
      differences = compareTrees();
      String what = user + " " + call.arguments;
      System.out.println(String.join("\t", call.kind, what, theirs, ours, String.join("; ", differences)));
      if (theirs.startsWith("throws") != ours.startsWith("throws")) break;
    }
    for (Side side : List.of(hdfs, howdah)) {
      while (!side.openFiles.isEmpty()) side.closeOldest();
      side.admin().delete(top, true);
    }
  }

  public static void main(String[] arguments) throws Exception {
    var test = new Differential(arguments[0], arguments[1], Long.parseLong(arguments[3]));
    for (int round = 0; round < Integer.parseInt(arguments[4]); ++round) {
      test.playRound(new Path(arguments[2], "round" + round));
    }
    System.out.flush();
    Runtime.getRuntime().halt(0);
  }
}
