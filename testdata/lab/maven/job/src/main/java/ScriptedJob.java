import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import scala.Tuple2;

/** Makes a known demand out of sleeping tasks. Each argument is a step; see JobOptions in job.go. */
public final class ScriptedJob {
  // Spark drops the blocks and shuffle files of an RDD that nothing refers to.
  private static final List<Object> KEPT = new ArrayList<>();

  public static void main(String[] args) throws Exception {
    SparkConf conf = new SparkConf().set("spark.extraListeners", ShuffleJob.Events.class.getName());
    try (JavaSparkContext spark = new JavaSparkContext(conf)) {
      System.out.println("application " + spark.sc().applicationId());
      // The last argument only marks the driver's process.
      for (String step : List.of(args).subList(0, args.length - 1)) {
        String[] words = step.split(" ", 2);
        take(spark, words[0], words[1]);
      }
    }
  }

  private static void take(JavaSparkContext spark, String verb, String object) throws Exception {
    switch (verb) {
      case "run" -> sleepers(spark, object).count();
      case "cache" -> keep(sleepers(spark, object).cache()).count();
      case "shuffle" -> keep(sleepers(spark, object).mapToPair(n -> new Tuple2<>(n, n)).groupByKey(1)).count();
      case "idle" -> Thread.sleep(millis(object));
      case "await" -> {
        // The driver is listed too.
        while (spark.sc().getExecutorMemoryStatus().size() <= Integer.parseInt(object)) {
          Thread.sleep(100);
        }
      }
      default -> throw new IllegalArgumentException("no such step: " + verb);
    }
  }

  private static JavaRDD<Long> sleepers(JavaSparkContext spark, String groups) {
    List<Long> lengths = new ArrayList<>();
    for (String group : groups.split(" ")) {
      String[] parts = group.split("x");
      lengths.addAll(Collections.nCopies(Integer.parseInt(parts[0]), millis(parts[1])));
    }
    return spark
        .parallelize(lengths, lengths.size())
        .map(
            length -> {
              Thread.sleep(length);
              return length;
            });
  }

  private static long millis(String seconds) {
    return Duration.parse("PT" + seconds).toMillis();
  }

  private static <T> T keep(T rdd) {
    KEPT.add(rdd);
    return rdd;
  }
}
