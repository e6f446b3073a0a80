<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.carpool</groupId>
    <artifactId>carpool-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>test-support</artifactId>
  <description>Throwaway Redis servers and a fault proxy for tests and benchmarks.</description>

  <properties>
    <maven.install.skip>true</maven.install.skip>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.carpool</groupId>
      <artifactId>server-launcher</artifactId>
    </dependency>
  </dependencies>
</project>
