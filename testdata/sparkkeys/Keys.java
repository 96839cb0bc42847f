import java.io.File;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;

/**
 * Prints the keys that Spark's jars name, one a line, without "spark.". Where Spark's registry gives a key a type, that follows.
 * Each argument is a file that holds one release's classpath.
 */
public final class Keys {
  /** A string in a class's constant pool: a tag, two bytes of length, and the text. */
  private static final Pattern CONSTANT = Pattern.compile("\u0001\u0000(.)(?=((spark|io|sasl)(\\.[\\w-]+)+))", Pattern.DOTALL);
  private static final Pattern TYPE = Pattern.compile("should be (?:a/an ')?(boolean|int|long|double)\\b|(Time|Size) must be specified|a/an '(time) in");
  private static final List<String> REGISTRIES = List.of(
      "internal.config.package", "internal.config.Deploy", "internal.config.History", "internal.config.Kryo", "internal.config.Network",
      "internal.config.Python", "internal.config.R", "internal.config.Status", "internal.config.Streaming", "internal.config.UI",
      "internal.config.Worker", "deploy.yarn.config.package", "deploy.k8s.Config", "sql.internal.SQLConf", "sql.internal.StaticSQLConf");

  private static final Map<String, String> keys = new TreeMap<>();
  private static final Map<String, String> types = new TreeMap<>();

  public static void main(String[] args) throws Exception {
    for (String file : args) {
      List<URL> classpath = new ArrayList<>();
      for (String jar : Files.readString(Path.of(file)).trim().split(":")) {
        classpath.add(new File(jar).toURI().toURL());
        if (new File(jar).getName().startsWith("spark-")) {
          readConstants(jar);
        }
      }
      // Spark 2 has few of its keys in a registry.
      if (!new File(file).getName().startsWith("2.")) {
        readRegistry(new URLClassLoader(classpath.toArray(new URL[0])));
      }
    }
    // Spark has slips of case of its own, such as spark.blockmanager.port.
    keys.keySet().removeIf(key -> types.keySet().stream().anyMatch(key::equalsIgnoreCase));
    keys.putAll(types);
    keys.forEach((key, type) -> System.out.println((key.substring("spark.".length()) + " " + type).trim()));
  }

  private static void readConstants(String jar) throws Exception {
    try (ZipFile zip = new ZipFile(jar)) {
      for (ZipEntry entry : Collections.list(zip.entries())) {
        if (!entry.getName().startsWith("org/apache/spark/")) {
          continue;
        }
        Matcher constant = CONSTANT.matcher(new String(zip.getInputStream(entry).readAllBytes(), StandardCharsets.ISO_8859_1));
        while (constant.find()) {
          String text = constant.group(2);
          if (text.length() != constant.group(1).charAt(0)) {
            continue;
          }
          if (text.startsWith("spark.")) {
            keys.put(text, "");
          } else if (entry.getName().endsWith("/TransportConf.class")) {
            List.of("spark.shuffle.", "spark.rpc.", "spark.files.").forEach(module -> keys.put(module + text, ""));
          }
        }
      }
    }
  }

  private static void readRegistry(ClassLoader loader) throws Exception {
    Thread.currentThread().setContextClassLoader(loader);
    for (String registry : REGISTRIES) {
      Class.forName("org.apache.spark." + registry + "$", true, loader);
    }
    Object entries = loader.loadClass("org.apache.spark.internal.config.ConfigEntry$").getField("MODULE$").get(null);
    for (Object entry : ((Map<?, ?>) call(entries, "knownConfigs")).values()) {
      String key = (String) call(entry, "key");
      if (key.startsWith("spark.")) {
        types.merge(key, typeOf(call(entry, "valueConverter"), loader), (a, b) -> a.equals(b) ? a : "");
      }
    }
  }

  /** Has the converter refuse a value, and reads from its complaint what it wanted. A list has no type. */
  private static String typeOf(Object converter, ClassLoader loader) throws Exception {
    Matcher type = TYPE.matcher(complaint(converter, "?", loader));
    if (!type.find() || complaint(converter, "1,1", loader).isEmpty()) {
      return "";
    }
    return (type.group(1) != null ? type.group(1) : type.group(2) != null ? type.group(2) : type.group(3)).toLowerCase();
  }

  private static String complaint(Object converter, String value, ClassLoader loader) throws Exception {
    try {
      loader.loadClass("scala.Function1").getMethod("apply", Object.class).invoke(converter, value);
      return "";
    } catch (java.lang.reflect.InvocationTargetException e) {
      return e.getCause() + " " + e.getCause().getCause();
    }
  }

  private static Object call(Object on, String method) throws Exception {
    return on.getClass().getMethod(method).invoke(on);
  }
}
