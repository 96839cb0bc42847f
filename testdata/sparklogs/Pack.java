import java.io.OutputStream;
import java.nio.file.*;
import org.apache.spark.SparkConf;
import org.apache.spark.io.CompressionCodec$;

/** Compresses FILE into FILE.CODEC, as Spark does an event log. */
public final class Pack {
  public static void main(String[] args) throws Exception {
    var codec = CompressionCodec$.MODULE$.createCodec(new SparkConf(), args[1]);
    try (OutputStream out = codec.compressedContinuousOutputStream(Files.newOutputStream(Path.of(args[0] + "." + args[1])))) {
      Files.copy(Path.of(args[0]), out);
    }
  }
}
