package dev.carpool.examples.ftp;

import java.nio.file.Path;
import java.util.List;
import org.apache.ftpserver.FtpServer;
import org.apache.ftpserver.FtpServerFactory;
import org.apache.ftpserver.ftplet.FtpException;
import org.apache.ftpserver.listener.Listener;
import org.apache.ftpserver.listener.ListenerFactory;
import org.apache.ftpserver.usermanager.impl.BaseUser;
import org.apache.ftpserver.usermanager.impl.WritePermission;

/** A running FTP server on loopback, with one account. */
record LocalFtpServer(FtpHost host, Path home, FtpServer server) {
  static final String ADDRESS = "127.0.0.1";
  static final String USER = "ada";
  static final String PASSWORD = "s3cret";

  /** Port 0 takes a free one. */
  static LocalFtpServer start(Path home, int port) throws FtpException {
    ListenerFactory listeners = new ListenerFactory();
    listeners.setServerAddress(ADDRESS);
    listeners.setPort(port);
    Listener listener = listeners.createListener();
    BaseUser account = new BaseUser();
    account.setName(USER);
    account.setPassword(PASSWORD);
    account.setHomeDirectory(home.toString());
    account.setAuthorities(List.of(new WritePermission()));
    FtpServerFactory factory = new FtpServerFactory();
    factory.addListener("default", listener);
    factory.getUserManager().save(account);
    FtpServer server = factory.createServer();
    server.start();
    return new LocalFtpServer(
        new FtpHost(ADDRESS, listener.getPort(), USER, PASSWORD), home, server);
  }

  void stop() {
    server.stop();
  }
}
