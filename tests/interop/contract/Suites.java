import java.io.IOException;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.*;
import org.apache.hadoop.fs.contract.*;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.ipc.RemoteException;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** Hadoop's abstract suites, each bound to the default file system. */
class Suites {
  static class Append extends AbstractContractAppendTest {
    protected AbstractFSContract createContract(Configuration conf) { return new Contract(conf); }
  }

  static class BulkDelete extends AbstractContractBulkDeleteTest {
    protected AbstractFSContract createContract(Configuration conf) { return new Contract(conf); }
  }

  static class Concat extends AbstractContractConcatTest {
    protected AbstractFSContract createContract(Configuration conf) { return new Contract(conf); }
  }

  static class ContentSummary extends AbstractContractContentSummaryTest {
    protected AbstractFSContract createContract(Configuration conf) { return new Contract(conf); }
  }

  static class CopyFromLocal extends AbstractContractCopyFromLocalTest {
    protected AbstractFSContract createContract(Configuration conf) { return new Contract(conf); }
  }

  static class Create extends AbstractContractCreateTest {
    protected AbstractFSContract createContract(Configuration conf) { return new Contract(conf); }
  }

  static class Delete extends AbstractContractDeleteTest {
    protected AbstractFSContract createContract(Configuration conf) { return new Contract(conf); }
  }

  static class Etag extends AbstractContractEtagTest {
    protected AbstractFSContract createContract(Configuration conf) { return new Contract(conf); }
  }

  static class GetEnclosingRoot extends AbstractContractGetEnclosingRoot {
    protected AbstractFSContract createContract(Configuration conf) { return new Contract(conf); }
  }

  static class GetFileStatus extends AbstractContractGetFileStatusTest {
    protected AbstractFSContract createContract(Configuration conf) { return new Contract(conf); }
  }

  static class LeaseRecovery extends AbstractContractLeaseRecoveryTest {
    protected AbstractFSContract createContract(Configuration conf) { return new Contract(conf); }
  }

  static class Mkdir extends AbstractContractMkdirTest {
    protected AbstractFSContract createContract(Configuration conf) { return new Contract(conf); }
  }

  static class MultipartUploader extends AbstractContractMultipartUploaderTest {
    protected int partSizeInBytes() { return 1024; }
    protected boolean finalizeConsumesUploadIdImmediately() { return true; }
    protected boolean supportsConcurrentUploadsToSamePath() { return true; }
    protected AbstractFSContract createContract(Configuration conf) { return new Contract(conf); }
  }

  static class Open extends AbstractContractOpenTest {
    protected AbstractFSContract createContract(Configuration conf) { return new Contract(conf); }
  }

  static class PathHandle extends AbstractContractPathHandleTest {
    protected AbstractFSContract createContract(Configuration conf) { return new Contract(conf); }
  }

  static class Rename extends AbstractContractRenameTest {
    protected AbstractFSContract createContract(Configuration conf) { return new Contract(conf); }
  }

  static class RootDirectory extends AbstractContractRootDirectoryTest {
    protected AbstractFSContract createContract(Configuration conf) { return new Contract(conf); }
  }

  static class SafeMode extends AbstractContractSafeModeTest {
    protected AbstractFSContract createContract(Configuration conf) { return new Contract(conf); }
  }

  static class Seek extends AbstractContractSeekTest {
    protected AbstractFSContract createContract(Configuration conf) { return new Contract(conf); }
  }

  static class SetTimes extends AbstractContractSetTimesTest {
    protected AbstractFSContract createContract(Configuration conf) { return new Contract(conf); }
  }

  static class StreamIOStatistics extends AbstractContractStreamIOStatisticsTest {
    protected AbstractFSContract createContract(Configuration conf) { return new Contract(conf); }
  }

  static class Unbuffer extends AbstractContractUnbufferTest {
    protected AbstractFSContract createContract(Configuration conf) { return new Contract(conf); }
  }

  @ParameterizedClass
  @MethodSource("params")
  static class VectoredRead extends AbstractContractVectoredReadTest {
    VectoredRead(String bufferType) { super(bufferType); }
    protected AbstractFSContract createContract(Configuration conf) { return new Contract(conf); }
  }

  static class FileSystemApi extends FileSystemContractBaseTest {
    @BeforeEach
    void connect() throws IOException {
      var conf = new Configuration();
      conf.set(FsPermission.UMASK_LABEL, TEST_UMASK);
      fs = FileSystem.newInstance(conf);
    }

    protected String getDefaultWorkingDirectory() { return fs.getHomeDirectory().toUri().getPath(); }
  }

  static class FileContextApi extends FileContextMainOperationsBaseTest {
    @BeforeAll
    static void connect() throws IOException { fc = FileContext.getFileContext(); }

    protected FileContextTestHelper createFileContextHelper() { return new FileContextTestHelper("/context"); }
    protected Path getDefaultWorkingDirectory() { return fc.getHomeDirectory(); }
    protected boolean listCorruptedBlocksSupported() { return true; }

    protected IOException unwrapException(IOException error) {
      return error instanceof RemoteException remote ? remote.unwrapRemoteException() : error;
    }
  }
}
