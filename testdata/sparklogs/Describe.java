import com.fasterxml.jackson.databind.ObjectMapper;
import java.nio.file.*;
import java.util.*;
import org.apache.spark.FetchFailed;
import org.apache.spark.scheduler.*;
import org.apache.spark.storage.*;
import scala.Option;

/** Writes down what Spark reads in a log: a JSON object for each event, with the names of internal/eventlog's types and fields. */
final class Describe extends SparkListener {
  private final List<Map<String, Object>> events = new ArrayList<>();

  static void log(Path log, Path into) throws Exception {
    Describe listener = new Describe();
    Replay.into(listener, log.toString());
    ObjectMapper json = new ObjectMapper();
    List<String> lines = new ArrayList<>();
    for (Object event : listener.events) lines.add(json.writeValueAsString(event));
    Files.write(into, lines);
  }

  private static Map<String, Object> with(Map<String, Object> fields, Object... pairs) {
    for (int i = 0; i < pairs.length; i += 2) fields.put((String) pairs[i], pairs[i + 1]);
    return fields;
  }

  private static Map<String, Object> object(Object... pairs) { return with(new LinkedHashMap<>(), pairs); }

  private Map<String, Object> add(String type, Object... pairs) {
    events.add(with(object("type", type), pairs));
    return events.get(events.size() - 1);
  }

  private static Object or(Option<?> value, Object absent) { return value.isDefined() ? value.get() : absent; }

  private static Object orNull(List<?> items) { return items.isEmpty() ? null : items; }

  private static Object level(StorageLevel level) { return object("Memory", level.useMemory(), "Disk", level.useDisk()); }

  private void stage(String type, StageInfo s) {
    List<Object> persisted = new ArrayList<>();
    for (RDDInfo rdd : Replay.list(s.rddInfos())) {
      if (rdd.storageLevel().isValid()) persisted.add(object("ID", rdd.id(), "Level", level(rdd.storageLevel())));
    }
    add(type, "ID", s.stageId(), "Attempt", s.attemptNumber(), "Name", s.name(), "Tasks", s.numTasks(), "Persisted", orNull(persisted),
        "Submitted", or(s.submissionTime(), 0), "Completed", or(s.completionTime(), 0), "Failure", or(s.failureReason(), ""));
  }

  private Map<String, Object> task(String type, int stage, int stageAttempt, TaskInfo t) {
    return add(type, "ID", t.taskId(), "Stage", stage, "StageAttempt", stageAttempt, "Attempt", t.attemptNumber(),
        "Executor", t.executorId(), "Host", t.host(), "Launched", t.launchTime(), "Finished", t.finishTime(), "Speculative", t.speculative());
  }

  @Override public void onTaskEnd(SparkListenerTaskEnd e) {
    Map<String, Object> end = with(task("TaskEnd", e.stageId(), e.stageAttemptId(), e.taskInfo()),
        "Type", e.taskType(), "Reason", e.reason().getClass().getSimpleName().replace("$", ""), "Fetch", null);
    if (e.taskMetrics() != null) {
      with(end, "DeserializeMillis", e.taskMetrics().executorDeserializeTime());
    }
    if (e.reason() instanceof FetchFailed) {
      FetchFailed f = (FetchFailed) e.reason();
      with(end, "Fetch", object("Executor", f.bmAddress().executorId(), "Host", f.bmAddress().host(), "Message", f.message()));
    }
  }

  @Override public void onEnvironmentUpdate(SparkListenerEnvironmentUpdate e) {
    Map<String, Object> properties = object();
    Replay.list(e.environmentDetails().apply("Spark Properties")).forEach(pair -> properties.put(pair._1(), pair._2()));
    add("Environment", "Properties", properties);
  }

  @Override public void onOtherEvent(SparkListenerEvent e) {
    if (e instanceof SparkListenerLogStart) add("LogStart", "SparkVersion", ((SparkListenerLogStart) e).sparkVersion());
  }

  @Override public void onApplicationStart(SparkListenerApplicationStart e) {
    add("ApplicationStart", "Time", e.time(), "Name", e.appName(), "User", e.sparkUser(), "ID", or(e.appId(), ""), "Attempt", or(e.appAttemptId(), ""));
  }

  @Override public void onExecutorAdded(SparkListenerExecutorAdded e) {
    var info = e.executorInfo();
    add("ExecutorAdded", "Time", e.time(), "ID", e.executorId(), "Host", info.executorHost(), "Cores", info.totalCores(),
        "Profile", info.resourceProfileId(), "Requested", or(info.requestTime(), 0));
  }

  @Override public void onApplicationEnd(SparkListenerApplicationEnd e) { add("ApplicationEnd", "Time", e.time()); }
  @Override public void onExecutorRemoved(SparkListenerExecutorRemoved e) { add("ExecutorRemoved", "Time", e.time(), "ID", e.executorId(), "Reason", e.reason()); }
  @Override public void onJobStart(SparkListenerJobStart e) { add("JobStart", "Time", e.time(), "ID", e.jobId(), "Stages", Replay.list(e.stageIds())); }
  @Override public void onJobEnd(SparkListenerJobEnd e) { add("JobEnd", "Time", e.time(), "ID", e.jobId(), "Succeeded", e.jobResult() == JobSucceeded$.MODULE$); }
  @Override public void onStageSubmitted(SparkListenerStageSubmitted e) { stage("StageSubmitted", e.stageInfo()); }
  @Override public void onStageCompleted(SparkListenerStageCompleted e) { stage("StageCompleted", e.stageInfo()); }
  @Override public void onTaskStart(SparkListenerTaskStart e) { task("TaskStart", e.stageId(), e.stageAttemptId(), e.taskInfo()); }
  @Override public void onUnpersistRDD(SparkListenerUnpersistRDD e) { add("Unpersist", "RDD", e.rddId()); }
}
