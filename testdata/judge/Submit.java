import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.lang.reflect.Constructor;
import java.lang.reflect.Method;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkContext;
import org.apache.spark.SparkEnv;
import org.apache.spark.deploy.SparkSubmit;
import org.apache.spark.deploy.SparkSubmitArguments;
import org.apache.spark.internal.config.ConfigHelpers;
import org.apache.spark.network.util.ByteUnit;
import org.apache.spark.network.util.JavaUtils;
import org.apache.spark.scheduler.ExternalClusterManager;
import org.apache.spark.scheduler.Schedulable;
import org.apache.spark.scheduler.SchedulerBackend;
import org.apache.spark.scheduler.TaskScheduler;
import org.apache.spark.scheduler.TaskSchedulerImpl;
import org.apache.spark.scheduler.cluster.CoarseGrainedSchedulerBackend;
import org.apache.spark.scheduler.cluster.SchedulerBackendUtils;
import org.apache.spark.util.Utils;
import scala.Option;
import scala.collection.JavaConverters;
import scala.collection.immutable.StringOps;

/**
 * Answers each line of "QUESTION ARGUMENT" with "ok" and the answer's words, or "error" and the cause.
 * All but the first word of a line is in base64.
 */
public final class Submit {
  public static void main(String[] args) throws Exception {
    PrintStream answers = System.out;
    System.setOut(System.err); // Spark prints there too
    BufferedReader questions = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line; (line = questions.readLine()) != null; ) {
      String[] words = line.split(" ", -1);
      StringBuilder answer = new StringBuilder("ok");
      try {
        for (Object word : answer(words[0], new String(Base64.getDecoder().decode(words[1]), StandardCharsets.UTF_8))) {
          answer.append(" ").append(encode(word));
        }
      } catch (Exception refusal) {
        answer = new StringBuilder("error " + encode(refusal + " " + refusal.getCause()));
      }
      answers.println(answer);
    }
    System.exit(0);
  }

  private static Iterable<Object> answer(String question, String text) throws Exception {
    List<Object> words = new ArrayList<>();
    switch (question) {
      case "read":
        JavaConverters.mapAsJavaMap(Utils.getPropertiesFromFile(text)).forEach((key, value) -> {
          words.add(key);
          words.add(value);
        });
        break;
      case "bool":
        words.add(new StringOps(text.trim()).toBoolean());
        break;
      case "int":
        words.add(new StringOps(text.trim()).toInt());
        break;
      case "float":
        words.add(new StringOps(text.trim()).toDouble());
        break;
      case "time":
        words.add(JavaUtils.timeStringAsSec(text));
        break;
      case "size":
        words.add(ConfigHelpers.byteFromString(text, ByteUnit.MiB));
        break;
      default:
        start(text, words);
    }
    return words;
  }

  /** Takes the file through spark-submit and starts a SparkContext, whose pools are the answer. */
  private static void start(String file, List<Object> pools) throws Exception {
    String[] command = {"--properties-file", file, "--class", "Job", "spark-internal"};
    launch(command);
    SparkSubmit submit = new SparkSubmit();
    SparkSubmitArguments arguments = submit.parseArguments(command);
    SparkConf conf = submit.prepareSubmitEnvironment(arguments, Option.empty())._3();
    if (!conf.get("spark.master").startsWith("local")) {
      conf.setMaster(StandIn.MASTER);
    }
    conf.set("spark.ui.enabled", "false").set("spark.driver.host", "127.0.0.1");
    SparkContext context = new SparkContext(conf);
    for (Schedulable pool : JavaConverters.seqAsJavaList(context.getAllPools())) {
      pools.add(pool.name() + " " + pool.schedulingMode() + " " + pool.weight() + " " + pool.minShare());
    }
    context.stop();
  }

  /** Has the launcher, which bin/spark-submit runs first, build the driver's command line. */
  private static void launch(String[] command) throws Exception {
    Class<?> type = Class.forName("org.apache.spark.launcher.SparkSubmitCommandBuilder");
    Constructor<?> builder = type.getDeclaredConstructor(List.class);
    Method build = type.getDeclaredMethod("buildCommand", Map.class);
    builder.setAccessible(true);
    build.setAccessible(true);
    build.invoke(builder.newInstance(Arrays.asList(command)), new HashMap<String, String>());
  }

  private static String encode(Object text) {
    return Base64.getEncoder().encodeToString(text.toString().getBytes(StandardCharsets.UTF_8));
  }

  /** Stands in for YARN: it works out the first request as YARN's backend does, and grants no executor. */
  public static final class StandIn implements ExternalClusterManager {
    static final String MASTER = "stand-in";

    public boolean canCreate(String master) {
      return master.equals(MASTER);
    }

    public TaskScheduler createTaskScheduler(SparkContext context, String master) {
      return new TaskSchedulerImpl(context);
    }

    public SchedulerBackend createSchedulerBackend(SparkContext context, String master, TaskScheduler scheduler) {
      SchedulerBackendUtils.getInitialTargetExecutorNumber(context.getConf(), 2);
      return new CoarseGrainedSchedulerBackend((TaskSchedulerImpl) scheduler, SparkEnv.get().rpcEnv()) {};
    }

    public void initialize(TaskScheduler scheduler, SchedulerBackend backend) {
      ((TaskSchedulerImpl) scheduler).initialize(backend);
    }
  }
}
