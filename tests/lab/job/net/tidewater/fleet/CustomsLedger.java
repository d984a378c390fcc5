package net.tidewater.fleet;

import java.io.EOFException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichMapFunction;

/** Makes one round trip to a slow server for each record, over a plain socket. */
final class CustomsLedger extends RichMapFunction<Position, Position> {
  private static final long serialVersionUID = 1;

  private final int port;
  private transient Socket socket;

  CustomsLedger(int port) {
    this.port = port;
  }

  @Override
  public void open(OpenContext context) throws IOException {
    socket = new Socket(InetAddress.getLoopbackAddress(), port);
  }

  @Override
  public Position map(Position position) throws IOException {
    declare(position.vessel);
    return position;
  }

  private void declare(long vessel) throws IOException {
    socket.getOutputStream().write((int) vessel);
    if (socket.getInputStream().read() < 0) {
      throw new EOFException("the ledger hung up");
    }
  }

  @Override
  public void close() throws IOException {
    if (socket != null) {
      socket.close();
    }
  }
}
