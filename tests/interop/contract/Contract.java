import java.io.IOException;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.contract.AbstractFSContract;

/** Holds the default file system to what HDFS declares of itself. */
class Contract extends AbstractFSContract {
  private static final String DECLARED =
      """
      is-case-sensitive rejects-seek-past-eof rename-returns-false-if-dest-exists
      rename-returns-false-if-source-missing supports-append supports-atomic-directory-delete
      supports-atomic-rename supports-block-locality supports-concat supports-content-check
      supports-file-reference supports-getfilestatus supports-hflush supports-hsync supports-seek
      supports-settimes supports-strict-exceptions supports-unbuffer supports-unix-permissions
      test.root-tests-enabled
      """;

  Contract(Configuration conf) {
    super(conf);
    for (String option : DECLARED.split("\\s+")) conf.setBoolean(getConfKey(option), true);
    conf.setBoolean(getConfKey("metadata_updated_on_hsync"), false);
  }

  @Override
  public FileSystem getTestFileSystem() throws IOException {
    return FileSystem.get(getConf());
  }

  @Override
  public String getScheme() {
    return "hdfs";
  }

  @Override
  public Path getTestPath() {
    return new Path("/test");
  }
}
