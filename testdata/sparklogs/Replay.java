import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.InputStream;
import java.util.*;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.*;
import org.apache.spark.deploy.history.EventLogFileReader;
import org.apache.spark.scheduler.*;

/** Replays a log as the History Server does, but into a listener that only counts. It prints the counts and the replay's own time. */
public final class Replay extends SparkListener {
  public int executors_added, executors_removed, tasks, stages_run;
  public double seconds;

  public static void main(String[] args) throws Exception {
    Replay counts = new Replay();
    counts.seconds = into(counts, args[0]);
    System.out.println(new ObjectMapper().writeValueAsString(counts));
  }

  static double into(SparkListenerInterface listener, String log) throws Exception {
    FileSystem files = FileSystem.getLocal(new Configuration()).getRaw();
    ReplayListenerBus bus = new ReplayListenerBus();
    bus.addListener(listener);
    EventLogFileReader reader = EventLogFileReader.apply(files, new Path(log)).get();
    long began = System.nanoTime();
    for (FileStatus file : list(reader.listEventLogFiles())) {
      try (InputStream in = EventLogFileReader.openEventLog(file.getPath(), files)) {
        if (!bus.replay(in, log, !reader.completed(), ReplayListenerBus.SELECT_ALL_FILTER()) && reader.completed()) {
          throw new IllegalStateException("Spark gave up on " + file.getPath());
        }
      } catch (java.io.IOException cut) {
        if (reader.completed()) throw cut;
      }
    }
    return (System.nanoTime() - began) / 1e9;
  }

  static <T> List<T> list(scala.collection.Seq<T> items) {
    return scala.collection.JavaConverters.seqAsJavaList(items);
  }

  @Override public void onExecutorAdded(SparkListenerExecutorAdded e) { executors_added++; }
  @Override public void onExecutorRemoved(SparkListenerExecutorRemoved e) { executors_removed++; }
  @Override public void onTaskStart(SparkListenerTaskStart e) { tasks++; }
  @Override public void onStageSubmitted(SparkListenerStageSubmitted e) { stages_run++; }
}
