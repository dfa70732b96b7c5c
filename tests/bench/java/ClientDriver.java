import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Random;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.client.HdfsDataInputStream;

/** Usage: ClientDriver PATTERN_FILE. Takes the commands of client_driver.cc to Hadoop's client. */
public class ClientDriver {
  private static final int LARGE_PIECE = 1 << 20;
  private static final int SMALL_PIECE = 4 << 10;
  private static final int SAMPLE_BYTES = 64;
  private static final int WRITERS = 32;

  private interface Action {
    void run(long item) throws IOException;
  }

  private final byte[] pattern; // Twice over, so that every piece is contiguous.
  private final int period;
  private final byte[] largeBuffer = new byte[LARGE_PIECE];
  private FileSystem files;
  private boolean mustReadLocally;

  private ClientDriver(byte[] once) {
    period = once.length;
    pattern = Arrays.copyOf(once, 2 * period);
    System.arraycopy(once, 0, pattern, period, period);
  }

  public static void main(String[] arguments) throws Exception {
    var driver = new ClientDriver(Files.readAllBytes(java.nio.file.Path.of(arguments[0])));
    var input = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = input.readLine()) != null; ) {
      long start = System.nanoTime();
      driver.run(line.split("\t"));
      System.out.println((System.nanoTime() - start) / 1e9);
    }
    Runtime.getRuntime().halt(0);
  }

  private void run(String[] words) throws Exception {
    var path = new Path(words[1]);
    switch (words[0]) {
      case "connect" -> connect(path, Arrays.copyOfRange(words, 2, words.length));
      case "delete" -> require(files.delete(path, true), "there was nothing to delete");
      default -> transfer(words, path, Long.parseLong(words[2]));
    }
  }

  private void transfer(String[] words, Path path, long size) throws Exception {
    switch (words[0]) {
      case "write" -> write(path, 0, size);
      case "read" -> read(path, 0, size, largeBuffer, SAMPLE_BYTES);
      case "verify" -> read(path, 0, size, largeBuffer, LARGE_PIECE);
      case "random" -> readAtRandom(path, size, Long.parseLong(words[3]), Long.parseLong(words[4]));
      case "read-often" ->
          inParallel(
              Integer.parseInt(words[4]),
              Long.parseLong(words[3]),
              item -> read(path, 0, size, new byte[LARGE_PIECE], SAMPLE_BYTES));
      case "create-small" ->
          inParallel(WRITERS, size, item -> write(new Path(path, "" + item), item, SMALL_PIECE));
      case "verify-small" ->
          inParallel(
              WRITERS,
              size,
              item -> read(new Path(path, "" + item), item, SMALL_PIECE, new byte[SMALL_PIECE], SMALL_PIECE));
      default -> require(false, "there is no command " + words[0]);
    }
  }

  private void connect(Path conf, String[] settings) throws IOException {
    var configuration = new HdfsConfiguration();
    configuration.addResource(new Path(conf, "core-site.xml"));
    configuration.addResource(new Path(conf, "hdfs-site.xml"));
    for (String setting : settings) configuration.set(setting.split("=")[0], setting.split("=", 2)[1]);
    // Clients of one context share its choice between local and remote reads.
    configuration.set("dfs.client.context", conf + String.join(",", settings));
    mustReadLocally = configuration.getBoolean("dfs.client.read.shortcircuit", false);
    if (files != null) files.close();
    files = FileSystem.newInstance(configuration);
  }

  private void write(Path path, long shift, long size) throws IOException {
    try (var file = files.create(path, false)) {
      for (long offset = 0; offset < size; offset += LARGE_PIECE) {
        file.write(pattern, (int) ((shift + offset) % period), (int) Math.min(LARGE_PIECE, size - offset));
      }
    }
  }

  private void read(Path path, long shift, long size, byte[] buffer, int compared) throws IOException {
    try (var file = (HdfsDataInputStream) files.open(path)) {
      require(file.getVisibleLength() == size, "a file has the wrong length");
      for (long offset = 0; offset < size; offset += buffer.length) {
        int length = (int) Math.min(buffer.length, size - offset);
        file.readFully(buffer, 0, length);
        compare(buffer, length - Math.min(length, compared), length, shift + offset);
      }
      require(
          !mustReadLocally || file.getReadStatistics().getTotalShortCircuitBytesRead() == size,
          "the client fell back on TCP");
    }
  }

  private void readAtRandom(Path path, long size, long count, long seed) throws IOException {
    var random = new Random(seed);
    try (var file = files.open(path)) {
      for (long i = 0; i < count; i++) {
        long offset = random.nextLong(size / SMALL_PIECE) * SMALL_PIECE;
        file.readFully(offset, largeBuffer, 0, SMALL_PIECE);
        compare(largeBuffer, 0, SMALL_PIECE, offset);
      }
    }
  }

  private void compare(byte[] buffer, int from, int to, long offset) throws IOException {
    int start = (int) (offset % period);
    require(Arrays.equals(buffer, from, to, pattern, start + from, start + to), "a file has wrong bytes");
  }

  private static void inParallel(int threadCount, long count, Action action) throws Exception {
    var next = new AtomicLong();
    var pool = Executors.newFixedThreadPool(threadCount);
    var threads = new ArrayList<Future<?>>();
    for (int i = 0; i < threadCount; i++) {
      threads.add(
          pool.submit(
              () -> {
                for (long item; (item = next.getAndIncrement()) < count; ) action.run(item);
                return null;
              }));
    }
    pool.shutdown();
    for (var thread : threads) thread.get();
  }

  private static void require(boolean holds, String problem) throws IOException {
    if (!holds) throw new IOException(problem);
  }
}
