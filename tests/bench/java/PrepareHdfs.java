package org.apache.hadoop.hdfs.server.namenode; // For the NameNode's package-private methods.

import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.fs.permission.PermissionStatus;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.protocol.Block;
import org.apache.hadoop.hdfs.server.blockmanagement.BlockInfo;
import org.apache.hadoop.hdfs.server.blockmanagement.BlockInfoContiguous;
import org.apache.hadoop.hdfs.server.common.HdfsServerConstants.NamenodeRole;

/**
 * Usage: PrepareHdfs FILES. Formats HDFS's NameNode with an image of one-block files, named and sized as in
 * load/main.cc. Through its RPC port ten million would take an hour.
 */
public class PrepareHdfs {
  private static final long FIRST_BLOCK = (1L << 30) + 1;
  private static final long STAMP = 1001;
  private static final int FOLDER_SIZE = 100;
  private static final short REPLICATION = 3;
  private static final long NOW = System.currentTimeMillis();

  public static Block blockOf(long file) {
    return new Block(FIRST_BLOCK + file, 1000 + file, STAMP);
  }

  public static void main(String[] arguments) throws Exception {
    long count = Long.parseLong(arguments[0]);
    var configuration = new HdfsConfiguration();
    NameNode.initMetrics(configuration, NamenodeRole.NAMENODE);
    NameNode.format(configuration);
    var system = FSNamesystem.loadFromDisk(configuration);
    var tree = system.getFSDirectory();
    var top = addFolder(tree, tree.getRoot(), "files");
    INodeDirectory middle = null;
    INodeDirectory folder = null;
    for (long file = 0; file < count; file++) {
      long number = file / FOLDER_SIZE;
      if (file % (FOLDER_SIZE * FOLDER_SIZE) == 0) middle = addFolder(tree, top, padded(number / FOLDER_SIZE, 4));
      if (file % FOLDER_SIZE == 0) folder = addFolder(tree, middle, padded(number % FOLDER_SIZE, 2));
      byte[] name = ("part-" + padded(file, 8)).getBytes();
      BlockInfo[] blocks = {new BlockInfoContiguous(blockOf(file), REPLICATION)};
      long id = tree.allocateNewInodeId();
      add(tree, folder, new INodeFile(id, name, permission(0644), NOW, NOW, blocks, REPLICATION, 128 << 20));
    }
    var ids = system.getBlockManager().getBlockIdManager();
    ids.setLastAllocatedContiguousBlockId(FIRST_BLOCK + count);
    ids.setGenerationStamp(STAMP);
    system.getFSImage().saveNamespace(system);
    Runtime.getRuntime().halt(0);
  }

  private static INodeDirectory addFolder(FSDirectory tree, INodeDirectory parent, String name) {
    var folder = new INodeDirectory(tree.allocateNewInodeId(), name.getBytes(), permission(0755), NOW);
    add(tree, parent, folder);
    return folder;
  }

  private static void add(FSDirectory tree, INodeDirectory parent, INode child) {
    parent.addChild(child);
    tree.addToInodeMap(child);
  }

  private static PermissionStatus permission(int bits) {
    return new PermissionStatus(System.getProperty("user.name"), "supergroup", new FsPermission((short) bits));
  }

  private static String padded(long number, int width) {
    String digits = Long.toString(number);
    return "0".repeat(Math.max(0, width - digits.length())) + digits;
  }
}
