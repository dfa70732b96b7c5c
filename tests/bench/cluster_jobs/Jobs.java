import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.apache.hadoop.conf.Configured;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.NullWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.WritableComparator;
import org.apache.hadoop.io.WritableUtils;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.JobContext;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.Partitioner;
import org.apache.hadoop.mapreduce.Reducer;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.input.KeyValueTextInputFormat;
import org.apache.hadoop.mapreduce.lib.map.TokenCounterMapper;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.mapreduce.lib.reduce.IntSumReducer;
import org.apache.hadoop.util.Tool;
import org.apache.hadoop.util.ToolRunner;

/**
 * Usage: Jobs [-D KEY=VALUE]... EXAMPLE INPUT OUTPUT. Howdah's examples, the Hadoop way. Keys are compared as
 * bytes, and the ordered jobs know that their keys are uniform, so they need not sample.
 */
public class Jobs extends Configured implements Tool {
  private static final NullWritable NOTHING = NullWritable.get();

  public static class WholeLine extends Mapper<LongWritable, Text, Text, NullWritable> {
    @Override
    protected void map(LongWritable offset, Text line, Context context) throws IOException, InterruptedException {
      context.write(line, NOTHING);
    }
  }

  public static class ByFirstCharacter extends Partitioner<Text, NullWritable> {
    @Override
    public int getPartition(Text line, NullWritable value, int parts) {
      return (line.getBytes()[0] - '!') * parts / 94;
    }
  }

  /** The key is the name, a zero, and the number in eight bytes that sort. */
  public static class ParsePair extends Mapper<LongWritable, Text, Text, NullWritable> {
    private final Text key = new Text();
    private final ByteBuffer tail = ByteBuffer.allocate(9);

    @Override
    protected void map(LongWritable offset, Text line, Context context) throws IOException, InterruptedException {
      String text = line.toString();
      int blank = text.indexOf(' ');
      tail.putLong(1, Long.parseLong(text, blank + 1, text.length(), 10) ^ Long.MIN_VALUE);
      key.set(line.getBytes(), 0, blank);
      key.append(tail.array(), 0, 9);
      context.write(key, NOTHING);
    }
  }

  public static class ByName extends Partitioner<Text, NullWritable> {
    @Override
    public int getPartition(Text key, NullWritable value, int parts) {
      return Math.floorMod(WritableComparator.hashBytes(key.getBytes(), key.getLength() - 9), parts);
    }
  }

  public static class SameName extends WritableComparator {
    public SameName() {
      super(Text.class);
    }

    @Override
    public int compare(byte[] a, int aStart, int aLength, byte[] b, int bStart, int bLength) {
      int aSkip = WritableUtils.decodeVIntSize(a[aStart]);
      int bSkip = WritableUtils.decodeVIntSize(b[bStart]);
      return compareBytes(a, aStart + aSkip, aLength - aSkip - 9, b, bStart + bSkip, bLength - bSkip - 9);
    }
  }

  public static class ListNumbers extends Reducer<Text, NullWritable, Text, Text> {
    private final Text name = new Text();
    private final Text numbers = new Text();
    private final StringBuilder list = new StringBuilder();

    @Override
    protected void reduce(Text key, Iterable<NullWritable> group, Context context)
        throws IOException, InterruptedException {
      name.set(key.getBytes(), 0, key.getLength() - 9);
      list.setLength(0);
      for (NullWritable each : group) {
        list.append(WritableComparator.readLong(key.getBytes(), key.getLength() - 8) ^ Long.MIN_VALUE).append(',');
      }
      numbers.set(list.substring(0, list.length() - 1));
      context.write(name, numbers);
    }
  }

  public static class ByRange extends Partitioner<LongWritable, NullWritable> {
    @Override
    public int getPartition(LongWritable number, NullWritable value, int parts) {
      return (int) (((number.get() >> 32) + (1L << 31)) * parts >> 32);
    }
  }

  private static Path countsFolder(JobContext job) {
    return FileOutputFormat.getOutputPath(job).suffix(".counts");
  }

  /** Each map leaves a file that says how many numbers it has sent to each reducer. */
  public static class ParseNumber extends Mapper<LongWritable, Text, LongWritable, NullWritable> {
    private final LongWritable number = new LongWritable();
    private final ByRange ranges = new ByRange();
    private long[] counts;

    @Override
    protected void setup(Context context) {
      counts = new long[context.getNumReduceTasks()];
    }

    @Override
    protected void map(LongWritable offset, Text line, Context context) throws IOException, InterruptedException {
      number.set(Long.parseLong(line.toString()));
      counts[ranges.getPartition(number, NOTHING, counts.length)]++;
      context.write(number, NOTHING);
    }

    @Override
    protected void cleanup(Context context) throws IOException {
      var path = new Path(countsFolder(context), context.getTaskAttemptID().getTaskID().toString());
      try (var file = path.getFileSystem(context.getConfiguration()).create(path)) {
        for (long count : counts) file.writeLong(count);
      }
    }
  }

  public static class Rank extends Reducer<LongWritable, NullWritable, LongWritable, LongWritable> {
    private final LongWritable rank = new LongWritable();

    @Override
    protected void setup(Context context) throws IOException {
      var files = countsFolder(context).getFileSystem(context.getConfiguration());
      for (FileStatus status : files.listStatus(countsFolder(context))) {
        try (var file = files.open(status.getPath())) {
          for (int i = 0; i < context.getTaskAttemptID().getTaskID().getId(); i++) {
            rank.set(rank.get() + file.readLong());
          }
        }
      }
    }

    @Override
    protected void reduce(LongWritable number, Iterable<NullWritable> repeats, Context context)
        throws IOException, InterruptedException {
      for (NullWritable each : repeats) {
        rank.set(rank.get() + 1);
        context.write(rank, number);
      }
    }
  }

  public static class Descending extends Text.Comparator {
    @Override
    public int compare(byte[] a, int aStart, int aLength, byte[] b, int bStart, int bLength) {
      return super.compare(b, bStart, bLength, a, aStart, aLength);
    }
  }

  @Override
  public int run(String[] arguments) throws Exception {
    Job job = Job.getInstance(getConf(), arguments[0]);
    job.setMapOutputKeyClass(Text.class);
    job.setMapOutputValueClass(NullWritable.class);
    switch (arguments[0]) {
      case "terasort" -> {
        job.setMapperClass(WholeLine.class);
        job.setPartitionerClass(ByFirstCharacter.class);
      }
      case "wordcount" -> {
        job.setMapperClass(TokenCounterMapper.class);
        job.setMapOutputValueClass(org.apache.hadoop.io.IntWritable.class);
        job.setCombinerClass(IntSumReducer.class);
        job.setReducerClass(IntSumReducer.class);
      }
      case "secondarysort" -> {
        job.setMapperClass(ParsePair.class);
        job.setPartitionerClass(ByName.class);
        job.setGroupingComparatorClass(SameName.class);
        job.setReducerClass(ListNumbers.class);
      }
      case "sort" -> {
        job.setMapperClass(ParseNumber.class);
        job.setMapOutputKeyClass(LongWritable.class);
        job.setPartitionerClass(ByRange.class);
        job.setReducerClass(Rank.class);
      }
      case "keysort", "keysort_descending" -> {
        job.setInputFormatClass(KeyValueTextInputFormat.class);
        job.setMapOutputValueClass(Text.class);
        if (arguments[0].endsWith("descending")) job.setSortComparatorClass(Descending.class);
      }
      default -> throw new IllegalArgumentException(Arrays.toString(arguments));
    }
    FileInputFormat.addInputPath(job, new Path(arguments[1]));
    FileOutputFormat.setOutputPath(job, new Path(arguments[2]));
    return job.waitForCompletion(true) ? 0 : 1;
  }

  public static void main(String[] arguments) throws Exception {
    System.exit(ToolRunner.run(new Jobs(), arguments));
  }
}
