import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.FutureTask;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkEnv;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerApplicationEnd;
import org.apache.spark.scheduler.SparkListenerExecutorAdded;
import org.apache.spark.scheduler.SparkListenerExecutorRemoved;
import org.apache.spark.scheduler.SparkListenerJobEnd;
import org.apache.spark.scheduler.SparkListenerTaskEnd;
import org.apache.spark.scheduler.SparkListenerTaskStart;
import scala.Tuple2;

/**
 * Writes a shuffle on the given number of executors, idles until stdin ends, and reads the shuffle
 * again. A busy job keeps reading in place of idling. Each line on stdout is an event, which
 * job.go counts.
 */
public final class ShuffleJob {
  private static final int TASKS_PER_EXECUTOR = 8;
  private static final int ROWS_PER_TASK = 1000;

  public static void main(String[] args) throws Exception {
    int executors = Integer.parseInt(args[0]);
    boolean busy = Boolean.parseBoolean(args[1]);
    int tasks = executors * TASKS_PER_EXECUTOR;
    String meeting = Files.createTempDirectory(Path.of("/shared"), "meeting").toString();
    SparkConf conf = new SparkConf().set("spark.extraListeners", Events.class.getName());
    try (JavaSparkContext spark = new JavaSparkContext(conf)) {
      System.out.println("application " + spark.sc().applicationId());
      JavaPairRDD<Integer, Integer> counts =
          spark
              .parallelize(IntStream.range(0, tasks).boxed().toList(), tasks)
              .flatMapToPair(
                  task -> {
                    meet(Path.of(meeting), executors);
                    return IntStream.range(0, ROWS_PER_TASK).mapToObj(key -> new Tuple2<>(key, 1)).iterator();
                  })
              .reduceByKey(Integer::sum, 2);
      read(counts, tasks);
      FutureTask<byte[]> stdin = new FutureTask<>(System.in::readAllBytes);
      ForkJoinPool.commonPool().execute(stdin);
      while (busy && !stdin.isDone()) {
        Thread.sleep(200);
        read(counts, tasks);
      }
      stdin.get();
      read(counts, tasks);
    }
  }

  /** Holds a task until every executor has one, so that each ends up with part of the shuffle. */
  private static void meet(Path folder, int executors) throws Exception {
    Files.write(folder.resolve(SparkEnv.get().executorId()), new byte[0]);
    while (true) {
      try (Stream<Path> arrived = Files.list(folder)) {
        if (arrived.count() >= executors) {
          return;
        }
      }
      Thread.sleep(100);
    }
  }

  private static void read(JavaPairRDD<Integer, Integer> counts, int tasks) {
    int rows = counts.values().reduce(Integer::sum);
    if (rows != tasks * ROWS_PER_TASK) {
      throw new IllegalStateException("the shuffle holds " + rows + " rows");
    }
  }

  /** Prints what the scheduler saw. */
  public static final class Events extends SparkListener {
    private final Set<String> removed = new HashSet<>();
    private boolean ended;

    @Override
    public void onExecutorAdded(SparkListenerExecutorAdded event) {
      print("added " + event.time());
    }

    @Override
    public void onExecutorRemoved(SparkListenerExecutorRemoved event) {
      // Spark can report one removal twice.
      if (removed.add(event.executorId())) {
        boolean released = event.reason().equals("Executor killed by driver.");
        print((released ? "released " : "lost ") + event.time());
      }
    }

    @Override
    public void onTaskStart(SparkListenerTaskStart event) {
      print("started");
    }

    @Override
    public void onTaskEnd(SparkListenerTaskEnd event) {
      if (!event.taskInfo().successful()) {
        print("failed " + event.reason().getClass().getSimpleName());
      } else if (event.taskType().equals("ShuffleMapTask")) {
        print("mapped " + event.taskInfo().partitionId());
      }
    }

    @Override
    public void onJobEnd(SparkListenerJobEnd event) {
      if (event.jobResult().toString().equals("JobSucceeded")) {
        print("read");
      }
    }

    /** Executors that go with the application were neither released nor lost. */
    @Override
    public void onApplicationEnd(SparkListenerApplicationEnd event) {
      print("ended " + event.time());
      ended = true;
    }

    private void print(String event) {
      if (!ended) {
        System.out.println(event);
      }
    }
  }
}
