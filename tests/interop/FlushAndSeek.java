import java.util.Arrays;
import java.util.Random;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;

/** Arguments: PATH CHECKSUM_TYPE SEED. Writes standard input to PATH in flushed pieces, reading as it goes. */
public class FlushAndSeek {
  public static void main(String[] arguments) throws Exception {
    Configuration configuration = new Configuration();
    configuration.set("dfs.checksum.type", arguments[1]);
    configuration.set("dfs.blocksize", "1m");
    FileSystem files = FileSystem.get(configuration);
    Path path = new Path(arguments[0]);
    Random random = new Random(Long.parseLong(arguments[2]));
    byte[] data = System.in.readAllBytes();

    try (FSDataOutputStream output = files.create(path)) {
      for (int written = 0; written < data.length; ) {
        int size = Math.min(data.length - written, 1 + random.nextInt(random.nextBoolean() ? 700 : 200_000));
        output.write(data, written, size);
        written += size;
        if (random.nextBoolean()) {
          output.hflush();
        } else {
          output.hsync();
        }
        try (FSDataInputStream input = files.open(path)) {
          require(input.readAllBytes(), data, 0, written);
        }
      }
    }
    try (FSDataInputStream input = files.open(path)) {
      for (int round = 0; round < 200; round++) {
        int start = random.nextInt(data.length);
        byte[] piece = new byte[Math.min(data.length - start, random.nextInt(300_000))];
        input.readFully(start, piece);
        require(piece, data, start, start + piece.length);
      }
    }
  }

  private static void require(byte[] found, byte[] data, int start, int end) {
    if (!Arrays.equals(found, 0, found.length, data, start, end)) {
      throw new AssertionError("read " + found.length + " bytes that are not those from " + start + " to " + end);
    }
  }
}
