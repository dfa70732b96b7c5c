import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.hadoop.thirdparty.protobuf.DescriptorProtos.FileDescriptorSet;
import org.apache.hadoop.thirdparty.protobuf.Descriptors.Descriptor;
import org.apache.hadoop.thirdparty.protobuf.Descriptors.EnumDescriptor;
import org.apache.hadoop.thirdparty.protobuf.Descriptors.EnumValueDescriptor;
import org.apache.hadoop.thirdparty.protobuf.Descriptors.FieldDescriptor;
import org.apache.hadoop.thirdparty.protobuf.Descriptors.FileDescriptor;
import org.apache.hadoop.util.JsonSerialization;

/**
 * Prints two schemas as a JSON array: that of the descriptor set on standard input, which protoc made, and that
 * of the generated classes that the arguments name.
 */
public class Descriptors {
  public record Field(
      String name, int number, String type, String target, String label, boolean packed, String fallback) {}

  public final Map<String, List<Field>> messages = new TreeMap<>();
  public final Map<String, Map<String, Integer>> enums = new TreeMap<>();
  public final Map<String, String> files = new TreeMap<>();

  public static void main(String[] classes) throws Exception {
    var ours = new Descriptors();
    var built = new ArrayList<FileDescriptor>();
    for (var file : FileDescriptorSet.parseFrom(System.in).getFileList()) {
      built.add(FileDescriptor.buildFrom(file, built.toArray(FileDescriptor[]::new)));
    }
    built.forEach(ours::addFile);
    var theirs = new Descriptors();
    for (String name : classes) {
      theirs.addFile((FileDescriptor) Class.forName(name).getMethod("getDescriptor").invoke(null));
    }
    System.out.println(new JsonSerialization<>(Object.class, true, false).toJson(List.of(ours, theirs)));
  }

  private void addFile(FileDescriptor file) {
    file.getMessageTypes().forEach(this::addMessage);
    file.getEnumTypes().forEach(this::addEnum);
  }

  private void addMessage(Descriptor message) {
    messages.put(
        note(message.getFullName(), message.getFile()), message.getFields().stream().map(this::field).toList());
    message.getNestedTypes().forEach(this::addMessage);
    message.getEnumTypes().forEach(this::addEnum);
  }

  private void addEnum(EnumDescriptor type) {
    var values = new TreeMap<String, Integer>();
    type.getValues().forEach(value -> values.put(value.getName(), value.getNumber()));
    enums.put(note(type.getFullName(), type.getFile()), values);
  }

  private Field field(FieldDescriptor field) {
    String target = "";
    Object fallback = "";
    switch (field.getType()) {
      case MESSAGE -> target = note(field.getMessageType().getFullName(), field.getMessageType().getFile());
      case ENUM -> {
        target = note(field.getEnumType().getFullName(), field.getEnumType().getFile());
        if (field.isOptional()) fallback = field.getDefaultValue();
      }
      case BYTES, STRING -> fallback = field.toProto().getDefaultValue();
      default -> fallback = field.isOptional() ? field.getDefaultValue() : "";
    }
    if (fallback instanceof EnumValueDescriptor value) {
      fallback = value.getNumber();
    }
    String label = field.isRequired() ? "required" : field.isRepeated() ? "repeated" : "optional";
    String type = field.getType().name().toLowerCase();
    return new Field(field.getName(), field.getNumber(), type, target, label, field.isPacked(), fallback.toString());
  }

  /** Returns the type's name without its package, and notes its file. */
  private String note(String fullName, FileDescriptor file) {
    String name = fullName.substring(file.getPackage().length() + 1);
    files.put(name, file.getName());
    return name;
  }
}
