package dev.carpool.project;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.xml.parsers.DocumentBuilderFactory;
import javax.xml.parsers.ParserConfigurationException;
import javax.xml.xpath.XPathConstants;
import javax.xml.xpath.XPathExpressionException;
import javax.xml.xpath.XPathFactory;
import org.w3c.dom.NodeList;
import org.xml.sax.SAXException;

/** One module of the build, as its pom.xml and its sources give it. */
record MavenModule(Path directory) {
  /** Every module below the root, at any depth. */
  static List<MavenModule> all() {
    return new MavenModule(Checkout.ROOT).descendants().toList();
  }

  static MavenModule named(String name) {
    return all().stream().filter(module -> module.name().equals(name)).findFirst().orElseThrow();
  }

  private Stream<MavenModule> descendants() {
    return pom("modules/module").stream()
        .map(child -> new MavenModule(directory.resolve(child)))
        .flatMap(child -> Stream.concat(Stream.of(child), child.descendants()));
  }

  String name() {
    return pom("artifactId").get(0);
  }

  /** The artifact ids of the dependencies outside test scope that meet an XPath condition. */
  List<String> dependencies(String condition) {
    return pom("dependencies/dependency[not(scope='test')][" + condition + "]/artifactId");
  }

  /** Whether {@code mvn install} leaves it out, by its own word or its parent's. */
  boolean isUnpublished() {
    boolean nested = !directory.getParent().equals(Checkout.ROOT);
    return pom("properties/maven.install.skip").contains("true")
        || (nested && new MavenModule(directory.getParent()).isUnpublished());
  }

  /** The Java files of {@code main} or {@code test}. */
  List<Path> sources(String set) {
    return Checkout.files(directory.resolve("src/" + set + "/java"), ".java");
  }

  /** The texts at an XPath below {@code project}. */
  List<String> pom(String path) {
    try {
      var document =
          DocumentBuilderFactory.newInstance()
              .newDocumentBuilder()
              .parse(directory.resolve("pom.xml").toFile());
      var nodes =
          (NodeList)
              XPathFactory.newInstance()
                  .newXPath()
                  .evaluate("/project/" + path, document, XPathConstants.NODESET);
      return IntStream.range(0, nodes.getLength())
          .mapToObj(i -> nodes.item(i).getTextContent().strip())
          .toList();
    } catch (IOException
        | SAXException
        | ParserConfigurationException
        | XPathExpressionException e) {
      throw new IllegalStateException("Cannot read the pom of " + directory, e);
    }
  }

  @Override
  public String toString() {
    return name();
  }
}
