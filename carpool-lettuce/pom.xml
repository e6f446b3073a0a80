<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.carpool</groupId>
    <artifactId>carpool-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>carpool-lettuce</artifactId>
  <description>A validated pool and a self-healing shared connection for Lettuce.</description>

  <dependencies>
    <dependency>
      <groupId>dev.carpool</groupId>
      <artifactId>carpool-core</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.carpool</groupId>
      <artifactId>carpool-commons</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.carpool</groupId>
      <artifactId>carpool-redis</artifactId>
    </dependency>
    <dependency>
      <groupId>io.lettuce</groupId>
      <artifactId>lettuce-core</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.carpool</groupId>
      <artifactId>test-support</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-simple</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.jetbrains.lincheck</groupId>
      <artifactId>lincheck</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
