package dev.carpool.project;

import com.sun.source.tree.ClassTree;
import com.sun.source.tree.MethodTree;
import com.sun.source.tree.Tree;
import com.sun.source.tree.VariableTree;
import com.sun.source.util.JavacTask;
import com.sun.source.util.SourcePositions;
import com.sun.source.util.Trees;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import javax.tools.JavaFileObject;
import javax.tools.SimpleJavaFileObject;
import javax.tools.ToolProvider;

/** One source file of the tests, and which of its code they run. */
record TestSource(String fileName, String java) {
  private static final Pattern RUN_BY_SUREFIRE = Pattern.compile("\\w+Test\\.java");
  private static final Pattern TEST = Pattern.compile("@(Test|ParameterizedTest|RepeatedTest)\\b");
  private static final Pattern SKIPPED =
      Pattern.compile("@(Disabled|Enabled)|\\bassum(e|ing)[A-Z]");

  /** A method, field or nested class. */
  private record Member(String name, String code) {
    boolean isTest() {
      return TEST.matcher(code).find();
    }

    boolean uses(Member other) {
      return Pattern.compile("\\b" + Pattern.quote(other.name) + "\\b").matcher(code).find();
    }
  }

  /** Whether the code stands in a test, or a member that one leads to, and the file skips none. */
  boolean runs(String code) {
    String wanted = essence(code);
    return RUN_BY_SUREFIRE.matcher(fileName).matches()
        && essence(java).contains(wanted)
        && !SKIPPED.matcher(java).find()
        && reached().stream().anyMatch(member -> essence(member.code).contains(wanted));
  }

  private List<Member> reached() {
    List<Member> members = members();
    List<Member> reached = new ArrayList<>(members.stream().filter(Member::isTest).toList());
    for (int i = 0; i < reached.size(); i++) {
      Member user = reached.get(i);
      reached.addAll(members.stream().filter(m -> !reached.contains(m) && user.uses(m)).toList());
    }
    return reached;
  }

  private List<Member> members() {
    String code = Checkout.withoutComments(java);
    JavaFileObject file =
        new SimpleJavaFileObject(URI.create("string:///" + fileName), JavaFileObject.Kind.SOURCE) {
          @Override
          public CharSequence getCharContent(boolean ignoreEncodingErrors) {
            return code;
          }
        };
    var task =
        (JavacTask)
            ToolProvider.getSystemJavaCompiler()
                .getTask(null, null, null, null, null, List.of(file));
    SourcePositions positions = Trees.instance(task).getSourcePositions();
    try {
      var unit = task.parse().iterator().next();
      List<Member> members = new ArrayList<>();
      for (Tree member : ((ClassTree) unit.getTypeDecls().get(0)).getMembers()) {
        int start = (int) positions.getStartPosition(unit, member);
        int end = (int) positions.getEndPosition(unit, member);
        members.add(new Member(nameOf(member), code.substring(start, end)));
      }
      return members;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static String nameOf(Tree member) {
    return switch (member.getKind()) {
      case METHOD -> ((MethodTree) member).getName().toString();
      case VARIABLE -> ((VariableTree) member).getName().toString();
      default -> member instanceof ClassTree type ? type.getSimpleName().toString() : "<block>";
    };
  }

  /** Code without what a formatter or a page may change: imports, comments and white space. */
  private static String essence(String java) {
    return Checkout.withoutComments(java).replaceAll("(?m)^ *import .*;", "").replaceAll("\\s", "");
  }
}
