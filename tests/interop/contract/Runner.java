import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.List;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.junit.platform.commons.annotation.Testable;
import org.junit.platform.commons.support.AnnotationSupport;
import org.junit.platform.commons.support.HierarchyTraversalMode;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;

/**
 * Without arguments, lists the tests of Suites as SUITE.METHOD. With such names, runs those tests, and prints
 * NUL, name, NUL, outcome, NUL, reason, NUL for each run of one; a test with parameters has several.
 */
public class Runner implements TestExecutionListener {
  public static void main(String[] names) {
    if (names.length == 0) list();
    else run(names);
    System.exit(0);
  }

  private static void list() {
    for (Class<?> suite : Suites.class.getDeclaredClasses()) {
      for (Method test : testsOf(suite)) System.out.println(nameOf(suite, test));
    }
  }

  private static void run(String[] names) {
    var request = LauncherDiscoveryRequestBuilder.request();
    for (Class<?> suite : Suites.class.getDeclaredClasses()) {
      for (Method test : testsOf(suite)) {
        if (Arrays.asList(names).contains(nameOf(suite, test))) {
          request.selectors(DiscoverySelectors.selectMethod(suite, test));
        }
      }
    }
    LauncherFactory.create().execute(request.build(), new Runner());
  }

  private static List<Method> testsOf(Class<?> suite) {
    return AnnotationSupport.findAnnotatedMethods(suite, Testable.class, HierarchyTraversalMode.TOP_DOWN);
  }

  private static String nameOf(Class<?> suite, Method test) {
    return suite.getSimpleName() + "." + test.getName();
  }

  @Override
  public void executionSkipped(TestIdentifier test, String reason) {
    report(test, "ABORTED", reason);
  }

  @Override
  public void executionFinished(TestIdentifier test, TestExecutionResult result) {
    report(test, result.getStatus().name(), result.getThrowable().map(ExceptionUtils::getStackTrace).orElse(""));
  }

  private static void report(TestIdentifier test, String outcome, String reason) {
    if (test.getSource().orElse(null) instanceof MethodSource source) {
      String name = nameOf(source.getJavaClass(), source.getJavaMethod());
      System.out.println(String.join("\0", "", name, outcome, reason.replace('\0', ' '), ""));
    } else {
      System.err.print(reason);
    }
  }
}
