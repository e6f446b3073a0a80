<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>app</groupId>
    <artifactId>consumers</artifactId>
    <version>1</version>
  </parent>

  <artifactId>lettuce-app</artifactId>

  <dependencies>
    <dependency>
      <groupId>dev.carpool</groupId>
      <artifactId>carpool-lettuce</artifactId>
    </dependency>
  </dependencies>
</project>
