import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.BlockLocation;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.FileChecksum;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hdfs.DistributedFileSystem;

/** Hadoop's client behind the commands of tests/cluster/client_driver.cc. */
public class ClientDriver {
  private static final HexFormat HEX = HexFormat.of();
  private static final Configuration CONFIGURATION = new Configuration();
  private static final Map<Path, FSDataOutputStream> OUTPUTS = new HashMap<>();

  public static void main(String[] arguments) throws Exception {
    CONFIGURATION.setBoolean("dfs.client.block.write.replace-datanode-on-failure.best-effort", true);
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = input.readLine()) != null; ) {
      try {
        System.out.println("ok " + run(line.split(" ")));
      } catch (Exception failure) {
        System.out.println("error " + failure.toString().replace('\n', ' '));
      }
    }
  }

  private static String run(String[] words) throws Exception {
    Path path = new Path(words[1]);
    DistributedFileSystem files = (DistributedFileSystem) path.getFileSystem(CONFIGURATION);
    switch (words[0]) {
      case "create" -> OUTPUTS.put(path, files.create(path, false, 4096, (short) 3, Long.parseLong(words[2])));
      case "append" -> OUTPUTS.put(path, files.append(path));
      case "write" -> OUTPUTS.get(path).write(HEX.parseHex(words[2]));
      case "flush" -> OUTPUTS.get(path).hflush();
      case "sync" -> OUTPUTS.get(path).hsync();
      case "close" -> OUTPUTS.remove(path).close();
      case "truncate" -> awaitClosed(files, path, files.truncate(path, Long.parseLong(words[2])));
      case "recover" -> awaitClosed(files, path, files.recoverLease(path));
      case "read" -> {
        try (FSDataInputStream input = files.open(path)) {
          return HEX.formatHex(input.readAllBytes());
        }
      }
      case "checksum" -> {
        Configuration withMode = new Configuration(CONFIGURATION);
        withMode.set("dfs.checksum.combine.mode", words[2]);
        try (FileSystem fresh = FileSystem.newInstance(path.toUri(), withMode)) {
          FileChecksum sum = fresh.getFileChecksum(path);
          return sum.getAlgorithmName() + " " + HEX.formatHex(sum.getBytes(), 0, sum.getLength());
        }
      }
      case "holders" -> {
        BlockLocation[] blocks = files.getFileBlockLocations(path, 0, Long.MAX_VALUE);
        return String.join(" ", blocks[blocks.length - 1].getNames());
      }
      default -> throw new IllegalArgumentException("no such command");
    }
    return "";
  }

  private static void awaitClosed(DistributedFileSystem files, Path path, boolean closed) throws Exception {
    for (int tries = 0; !closed && !files.isFileClosed(path); tries++) {
      if (tries == 6000) {
        throw new IllegalStateException(path + " stays open");
      }
      Thread.sleep(10);
    }
  }
}
