import java.util.*;
import java.util.stream.*;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.*;
import scala.Tuple2;

/** Runs one shuffle on an executor in a JVM of its own, lets that go, and leaves the event log in the folder named. */
public final class Shuffle {
  public static void main(String[] args) throws Exception {
    SparkConf conf = new SparkConf().setMaster("local-cluster[1,4,512]").setAppName("shuffle").set("spark.ui.enabled", "false")
        .set("spark.eventLog.enabled", "true").set("spark.eventLog.dir", args[0])
        .set("spark.executor.memory", "512m").set("spark.executor.cores", "4").set("spark.executor.extraClassPath", System.getenv("SPARK_HOME"))
        .set("spark.dynamicAllocation.enabled", "true").set("spark.dynamicAllocation.maxExecutors", "100")
        .set("spark.dynamicAllocation.executorIdleTimeout", "1s").set("spark.dynamicAllocation.shuffleTracking.timeout", "1s");
    try (JavaSparkContext spark = new JavaSparkContext(conf)) {
      pairs(spark, 200).reduceByKey(Integer::sum).count();
      while (spark.sc().getExecutorMemoryStatus().size() > 1) Thread.sleep(100);
      Thread.sleep(1000); // the block manager goes a little before the executor does
    }
    System.exit(0);
  }

  static JavaPairRDD<Integer, Integer> pairs(JavaSparkContext spark, int tasks) {
    List<Integer> numbers = IntStream.range(0, 10 * tasks).boxed().collect(Collectors.toList());
    return spark.parallelize(numbers, tasks).mapToPair(n -> new Tuple2<>(n % tasks, n));
  }
}
