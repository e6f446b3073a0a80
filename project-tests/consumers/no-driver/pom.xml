<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>app</groupId>
    <artifactId>consumers</artifactId>
    <version>1</version>
  </parent>

  <artifactId>no-driver</artifactId>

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
      <groupId>dev.carpool</groupId>
      <artifactId>carpool-micrometer</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.carpool</groupId>
      <artifactId>carpool-spring-boot-starter</artifactId>
    </dependency>
  </dependencies>
</project>
