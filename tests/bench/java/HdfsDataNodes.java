import java.io.IOException;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import org.apache.hadoop.hdfs.DFSUtilClient;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.protocol.BlockListAsLongs;
import org.apache.hadoop.hdfs.protocol.DatanodeID;
import org.apache.hadoop.hdfs.protocolPB.DatanodeProtocolClientSideTranslatorPB;
import org.apache.hadoop.hdfs.security.token.block.ExportedBlockKeys;
import org.apache.hadoop.hdfs.server.common.HdfsServerConstants.NodeType;
import org.apache.hadoop.hdfs.server.common.StorageInfo;
import org.apache.hadoop.hdfs.server.datanode.DataNodeLayoutVersion;
import org.apache.hadoop.hdfs.server.namenode.PrepareHdfs;
import org.apache.hadoop.hdfs.server.protocol.BlockReportContext;
import org.apache.hadoop.hdfs.server.protocol.DatanodeProtocol;
import org.apache.hadoop.hdfs.server.protocol.DatanodeRegistration;
import org.apache.hadoop.hdfs.server.protocol.DatanodeStorage;
import org.apache.hadoop.hdfs.server.protocol.RegisterCommand;
import org.apache.hadoop.hdfs.server.protocol.SlowDiskReports;
import org.apache.hadoop.hdfs.server.protocol.SlowPeerReports;
import org.apache.hadoop.hdfs.server.protocol.StorageBlockReport;
import org.apache.hadoop.hdfs.server.protocol.StorageReport;
import org.apache.hadoop.util.VersionInfo;

/**
 * Usage: HdfsDataNodes FILES. Stands for three DataNodes that hold every block of PrepareHdfs, until standard
 * input ends. Each prints a line when it has sent a full report, which it does after every start of the
 * NameNode.
 */
public class HdfsDataNodes {
  // One report of ten million blocks would pass the NameNode's limit on a call, so each node has several disks.
  private static final long BLOCKS_PER_DISK = 1_000_000;
  private static final long CAPACITY = 1L << 50;
  private static final int PAUSE_MS = 100;

  private final DatanodeProtocol namenode;
  private final DatanodeID id;
  private final BlockListAsLongs[] lists;
  private final StorageReport[] disks;

  private HdfsDataNodes(int number, BlockListAsLongs[] lists) throws IOException {
    var configuration = new HdfsConfiguration();
    InetSocketAddress address = DFSUtilClient.getNNAddress(configuration);
    namenode = new DatanodeProtocolClientSideTranslatorPB(address, configuration);
    // Nobody dials its ports.
    id = new DatanodeID("127.0.0.1", "localhost", "00000000-0000-0000-0000-00000000000" + number, number, 0, 0, 0);
    this.lists = lists;
    disks = new StorageReport[lists.length];
    for (int i = 0; i < disks.length; i++) {
      var storage = new DatanodeStorage("DS-" + i + id.getDatanodeUuid().substring(1));
      disks[i] = new StorageReport(storage, false, CAPACITY, 0, CAPACITY, 0, 0);
    }
  }

  public static void main(String[] arguments) throws Exception {
    long count = Long.parseLong(arguments[0]);
    var lists = new BlockListAsLongs[(int) ((count + BLOCKS_PER_DISK - 1) / BLOCKS_PER_DISK)];
    for (int disk = 0; disk < lists.length; disk++) {
      var list = BlockListAsLongs.builder();
      for (long file = disk * BLOCKS_PER_DISK; file < Math.min(count, (disk + 1) * BLOCKS_PER_DISK); file++) {
        list.add(new BlockListAsLongs.BlockReportReplica(PrepareHdfs.blockOf(file)));
      }
      lists[disk] = list.build();
    }
    Thread.setDefaultUncaughtExceptionHandler(
        (thread, failure) -> {
          failure.printStackTrace();
          Runtime.getRuntime().halt(1);
        });
    for (int number = 1; number <= 3; number++) new Thread(new HdfsDataNodes(number, lists)::serve).start();
    System.in.transferTo(OutputStream.nullOutputStream());
    Runtime.getRuntime().halt(0);
  }

  private void serve() {
    String lastTrouble = "";
    while (true) {
      try {
        Thread.sleep(PAUSE_MS);
        serveOneStart();
      } catch (IOException | InterruptedException trouble) {
        if (!lastTrouble.equals(trouble.toString())) System.err.println(trouble);
        lastTrouble = trouble.toString();
      }
    }
  }

  private void serveOneStart() throws IOException, InterruptedException {
    var space = namenode.versionRequest();
    var storage =
        new StorageInfo(
            DataNodeLayoutVersion.getCurrentLayoutVersion(),
            space.getNamespaceID(),
            space.getClusterID(),
            space.getCTime(),
            NodeType.DATA_NODE);
    var self =
        namenode.registerDatanode(
            new DatanodeRegistration(id, storage, new ExportedBlockKeys(), VersionInfo.getVersion()));
    self.setNamespaceInfo(space);
    heartbeat(self);
    long reportId = System.nanoTime();
    for (int i = 0; i < disks.length; i++) {
      StorageBlockReport[] report = {new StorageBlockReport(disks[i].getStorage(), lists[i])};
      namenode.blockReport(
          self, space.getBlockPoolID(), report, new BlockReportContext(disks.length, i, reportId, 0));
      heartbeat(self);
    }
    System.out.println("reported");
    while (true) {
      Thread.sleep(10 * PAUSE_MS);
      heartbeat(self);
    }
  }

  private void heartbeat(DatanodeRegistration self) throws IOException {
    var response =
        namenode.sendHeartbeat(
            self, disks, 0, 0, 0, 0, 0, null, false, SlowPeerReports.EMPTY_REPORT, SlowDiskReports.EMPTY_REPORT);
    for (var command : response.getCommands()) {
      if (command instanceof RegisterCommand) throw new IOException("the NameNode has restarted");
    }
  }
}
