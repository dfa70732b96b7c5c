import java.io.File;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.security.Credentials;
import org.apache.hadoop.security.token.SecretManager;
import org.apache.hadoop.security.token.Token;

/**
 * "get FILE" saves a delegation token and prints its owner. "cancel FILE" renews the token, cancels it, and
 * prints what renewing it then throws.
 */
public class Tokens {
  public static void main(String[] arguments) throws Exception {
    Configuration configuration = new Configuration();
    File file = new File(arguments[1]);
    if (arguments[0].equals("get")) {
      Credentials credentials = new Credentials();
      Token<?>[] tokens = FileSystem.get(configuration).addDelegationTokens("yarn", credentials);
      credentials.writeTokenStorageFile(
          new Path(file.toURI()), configuration, Credentials.SerializedFormat.PROTOBUF);
      System.out.println(tokens[0].decodeIdentifier().getUser().getUserName());
      return;
    }
    for (Token<?> token : Credentials.readTokenStorageFile(file, configuration).getAllTokens()) {
      token.renew(configuration);
      token.cancel(configuration);
      try {
        token.renew(configuration);
      } catch (SecretManager.InvalidToken refusal) {
        System.out.println(refusal);
      }
    }
  }
}
