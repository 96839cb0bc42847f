import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.nio.file.*;
import java.util.*;
import org.apache.commons.io.FileUtils;
import org.apache.hadoop.conf.Configuration;
import org.apache.spark.*;
import org.apache.spark.api.java.*;
import org.apache.spark.deploy.history.*;
import org.apache.spark.scheduler.SparkListenerExecutorRemoved;
import org.apache.spark.shuffle.FetchFailedException;
import org.apache.spark.storage.*;
import scala.Option;

/**
 * Fills the folder named with a log of every form, a folder each, and with FORM.json, which is what Spark reads in it.
 * Then it says "ready", and is a History Server for the folder "attempts".
 */
public final class Forms {
  private static final String APPLICATION = "application_1700000000000_0001";
  private static final Configuration HADOOP = new Configuration();
  private static Path root;

  public static void main(String[] args) throws Exception {
    root = Path.of(args[0]);
    run("plain", new SparkConf(), 0);
    for (String codec : List.of("lz4", "snappy", "zstd", "lzf")) run(codec, compressed(codec), 0);
    // Spark rolls at 10 MB or more, and the tenth file is where the order of names goes wrong.
    run("rolling", compressed("zstd").set("spark.eventLog.rolling.enabled", "true").set("spark.eventLog.rolling.maxFileSize", "10m"), 13);
    compact("rolling", "compacted");

    List<String> small = portable(Files.readAllLines(only("plain")));
    for (String codec : List.of("lz4", "snappy", "zstd")) {
      rewrite(small, "small-" + codec, null, compressed(codec).set("spark.io.compression." + codec + ".blockSize", "8k"));
    }
    rewrite(small, "attempts", "1", compressed("lz4"));
    rewrite(small, "attempts", "2", compressed("zstd").set("spark.eventLog.rolling.enabled", "true"));

    for (String form : root.toFile().list()) {
      if (!form.equals("attempts")) Describe.log(only(form), root.resolve(form + ".json"));
    }
    System.setProperty("spark.history.fs.logDirectory", root.resolve("attempts").toString());
    System.out.println("ready");
    HistoryServer.main(new String[0]);
  }

  private static SparkConf compressed(String codec) {
    return new SparkConf().set("spark.eventLog.compress", "true").set("spark.eventLog.compression.codec", codec);
  }

  private static Path only(String form) { return root.resolve(form).toFile().listFiles(file -> !file.isHidden())[0].toPath(); }

  /** Runs a job that caches, fails a task and fails a fetch. FORM-running is a copy of the log from before the application's end. */
  private static void run(String form, SparkConf conf, int largeJobs) throws Exception {
    Path folder = Files.createDirectories(root.resolve(form));
    conf.setMaster("local[2,2]").setAppName("日志 \"Task Info\":{\\").set("spark.ui.enabled", "false").set("spark.executor.cores", "2")
        .set("spark.eventLog.enabled", "true").set("spark.eventLog.dir", folder.toString()).set("spark.eventLog.logBlockUpdates.enabled", "true");
    try (JavaSparkContext spark = new JavaSparkContext(conf)) {
      JavaPairRDD<Integer, Integer> pairs = Shuffle.pairs(spark, 2).persist(StorageLevel.MEMORY_AND_DISK());
      pairs.reduceByKey(Integer::sum).foreach(pair -> failOnce());
      pairs.unpersist(true);
      // A stand-in: local mode never removes its executor.
      spark.sc().listenerBus().post(new SparkListenerExecutorRemoved(System.currentTimeMillis(), "driver", "Executor killed by driver."));
      spark.setLocalProperty("padding", "x".repeat(4 << 20));
      for (int i = 0; i < largeJobs; i++) Shuffle.pairs(spark, 1).count();
      spark.sc().listenerBus().waitUntilEmpty(60_000);
      if (!form.equals("lzf")) FileUtils.copyDirectory(folder.toFile(), root.resolve(form + "-running").toFile());
    }
  }

  private static void failOnce() throws Exception {
    TaskContext task = TaskContext.get();
    if (task.partitionId() == 0 && task.stageAttemptNumber() == 0) {
      String decoy = "\"Task Info\":{\"Task ID\":99},\"Task Metrics\":{\"Shuffle Bytes Written\":99}";
      if (task.attemptNumber() == 0) throw new IllegalStateException(decoy);
      throw new FetchFailedException(BlockManagerId.apply("7", "nm7", 7337, Option.empty()), 0, 0L, 0, 0, decoy, null);
    }
  }

  private static void compact(String from, String form) throws Exception {
    FileUtils.copyDirectory(root.resolve(from).toFile(), root.resolve(form).toFile());
    var files = org.apache.hadoop.fs.FileSystem.getLocal(HADOOP).getRaw();
    var reader = EventLogFileReader.apply(files, new org.apache.hadoop.fs.Path(only(form).toString())).get();
    new EventLogFileCompactor(compressed("zstd"), HADOOP, files, 2, 0).compact(reader.listEventLogFiles());
  }

  /** Takes out what tells of this machine. */
  private static List<String> portable(List<String> lines) throws Exception {
    List<String> kept = new ArrayList<>();
    for (String line : lines) {
      ObjectNode event = (ObjectNode) new ObjectMapper().readTree(line);
      if (event.has("Spark Properties")) {
        event.forEach(section -> { if (section.isObject()) ((ObjectNode) section).retain("spark.master", "spark.app.name", "spark.executor.cores"); });
      }
      if (event.has("App ID")) event.put("App ID", APPLICATION);
      kept.add(event.toString());
    }
    return kept;
  }

  /** Passes events through Spark's writer. An attempt is a stand-in for YARN's: the same events under its number. */
  private static void rewrite(List<String> lines, String form, String attempt, SparkConf conf) throws Exception {
    var writer = EventLogFileWriter.apply(APPLICATION, Option.apply(attempt), Files.createDirectories(root.resolve(form)).toUri(), conf, HADOOP);
    writer.start();
    for (int i = 0; i < lines.size(); i++) {
      if (writer instanceof RollingEventLogFilesWriter && i % 4 == 3) ((RollingEventLogFilesWriter) writer).rollEventLogFile();
      String line = lines.get(i);
      writer.writeEvent(attempt == null ? line : line.replace("\"App ID\":", "\"App Attempt ID\":\"" + attempt + "\",\"App ID\":"), i % 5 == 0);
    }
    writer.stop();
  }
}
