import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.util.StringJoiner;
import org.apache.hadoop.conf.Configured;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.WritableComparable;
import org.apache.hadoop.io.WritableComparator;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.Partitioner;
import org.apache.hadoop.mapreduce.Reducer;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.util.Tool;
import org.apache.hadoop.util.ToolRunner;

/** Usage: SecondarySort INPUT OUTPUT. Lists each name's numbers in ascending order, the Hadoop way. */
public class SecondarySort extends Configured implements Tool {
  public static class Entry implements WritableComparable<Entry> {
    final Text name = new Text();
    final LongWritable number = new LongWritable();

    @Override
    public void write(DataOutput out) throws IOException {
      name.write(out);
      number.write(out);
    }

    @Override
    public void readFields(DataInput in) throws IOException {
      name.readFields(in);
      number.readFields(in);
    }

    // The numbers are left to the sort comparator, so the output is right only if that is used.
    @Override
    public int compareTo(Entry other) {
      return name.compareTo(other.name);
    }
  }

  public static class SameName extends WritableComparator {
    public SameName() {
      super(Entry.class, true);
    }
  }

  public static class ByNameThenNumber extends SameName {
    @Override
    public int compare(WritableComparable left, WritableComparable right) {
      int order = super.compare(left, right);
      return order != 0 ? order : ((Entry) left).number.compareTo(((Entry) right).number);
    }
  }

  public static class NamePartitioner extends Partitioner<Entry, LongWritable> {
    @Override
    public int getPartition(Entry key, LongWritable value, int partitions) {
      return Math.floorMod(key.name.hashCode(), partitions);
    }
  }

  public static class Parse extends Mapper<LongWritable, Text, Entry, LongWritable> {
    private final Entry entry = new Entry();

    @Override
    protected void map(LongWritable offset, Text line, Context context)
        throws IOException, InterruptedException {
      String[] fields = line.toString().split(" ");
      entry.name.set(fields[0]);
      entry.number.set(Long.parseLong(fields[1]));
      context.write(entry, entry.number);
    }
  }

  public static class Join extends Reducer<Entry, LongWritable, Text, Text> {
    @Override
    protected void reduce(Entry key, Iterable<LongWritable> numbers, Context context)
        throws IOException, InterruptedException {
      var list = new StringJoiner(",");
      for (LongWritable number : numbers) list.add(number.toString());
      context.write(key.name, new Text(list.toString()));
    }
  }

  @Override
  public int run(String[] arguments) throws Exception {
    Job job = Job.getInstance(getConf(), "secondary sort");
    job.setMapperClass(Parse.class);
    job.setMapOutputKeyClass(Entry.class);
    job.setMapOutputValueClass(LongWritable.class);
    job.setPartitionerClass(NamePartitioner.class);
    job.setSortComparatorClass(ByNameThenNumber.class);
    job.setGroupingComparatorClass(SameName.class);
    job.setReducerClass(Join.class);
    FileInputFormat.addInputPath(job, new Path(arguments[0]));
    FileOutputFormat.setOutputPath(job, new Path(arguments[1]));
    return job.waitForCompletion(false) ? 0 : 1;
  }

  public static void main(String[] arguments) throws Exception {
    System.exit(ToolRunner.run(new SecondarySort(), arguments));
  }
}
