package net.tidewater.fleet;

import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import org.apache.flink.api.common.functions.MapFunction;

/** Asks a slow HTTP service about every n-th record, and waits for the answer. */
final class HarbourDirectory implements MapFunction<Position, Position> {
  private static final long serialVersionUID = 1;

  private final int port;
  private final int every;
  private long seen;

  HarbourDirectory(int port, int every) {
    this.port = port;
    this.every = every;
  }

  @Override
  public Position map(Position position) throws IOException {
    if (++seen % every == 0) {
      nearestBerth(position.vessel);
    }
    return position;
  }

  private void nearestBerth(long vessel) throws IOException {
    try (InputStream reply =
        URI.create("http://127.0.0.1:" + port + "/berth/" + vessel).toURL().openStream()) {
      reply.readAllBytes();
    }
  }
}
