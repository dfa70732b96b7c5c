import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.StorageType;
import org.apache.hadoop.fs.permission.AclEntry;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.hdfs.protocol.CachePoolInfo;
import org.apache.hadoop.ipc.RemoteException;

/** Usage: Unsupported FOLDER. Asks for each feature that Howdah lacks, and prints "REQUEST: OUTCOME". */
public class Unsupported {
  interface Request {
    void send() throws Exception;
  }

  public static void main(String[] arguments) throws Exception {
    var fs = (DistributedFileSystem) FileSystem.get(new Configuration());
    var folder = new Path(arguments[0]);
    var file = new Path(folder, "file");
    var acl = AclEntry.parseAclSpec("user::rwx,group::---,other::---,user:ann:r--", true);
    FileSystem.enableSymlinks();

    attempt("set an ACL", () -> fs.setAcl(folder, acl));
    attempt("change an ACL", () -> fs.modifyAclEntries(folder, acl));
    attempt("allow snapshots", () -> fs.allowSnapshot(folder));
    attempt("take a snapshot", () -> fs.createSnapshot(folder, "s"));
    attempt("make a link", () -> fs.createSymlink(folder, file, false));
    attempt("erasure-code a folder", () -> fs.setErasureCodingPolicy(folder, "RS-6-3-1024k"));
    attempt("erasure-code a file", () -> fs.createFile(file).ecPolicyName("RS-6-3-1024k").build());
    attempt("set a storage policy", () -> fs.setStoragePolicy(folder, "ALL_SSD"));
    attempt("create with a storage policy", () -> fs.createFile(file).storagePolicyName("ALL_SSD").build());
    attempt("set a quota for SSDs", () -> fs.setQuotaByStorageType(folder, StorageType.SSD, 1));
    attempt("encrypt a folder", () -> fs.createEncryptionZone(folder, "key"));
    attempt("add a cache pool", () -> fs.addCachePool(new CachePoolInfo("pool")));
    attempt("follow changes", () -> fs.getInotifyEventStream());
    System.out.println("afterwards: " + fs.listStatus(folder).length + " entries");
  }

  private static void attempt(String name, Request request) {
    String outcome = "done";
    try {
      request.send();
    } catch (RemoteException error) {
      outcome = error.getClassName();
    } catch (Exception error) {
      outcome = error.getClass().getName();
    }
    System.out.println(name + ": " + outcome);
  }
}
