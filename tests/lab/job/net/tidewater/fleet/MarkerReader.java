package net.tidewater.fleet;

import java.util.Optional;
import java.util.TreeMap;
import org.apache.flink.api.connector.source.ExternallyInducedSourceReader;
import org.apache.flink.api.connector.source.SourceEvent;

/**
 * Sends each barrier seconds late while its task stays idle, as a source does whose checkpoints travel
 * through the system that it reads. Every second barrier never comes, and its checkpoint expires.
 */
final class MarkerReader extends FeedReader
    implements ExternallyInducedSourceReader<Position, Feed.Partition> {
  private static final long DELAY_MILLIS = 5500;

  private final TreeMap<Long, Long> dueByCheckpoint = new TreeMap<>();

  MarkerReader(Feed feed) {
    super(feed);
  }

  @Override
  public void handleSourceEvents(SourceEvent event) {
    long checkpoint = ((Feed.Marker) event).checkpoint;
    if (checkpoint % 2 == 1) {
      dueByCheckpoint.put(checkpoint, System.currentTimeMillis() + DELAY_MILLIS);
    }
  }

  @Override
  public Optional<Long> shouldTriggerCheckpoint() {
    if (dueByCheckpoint.isEmpty() || dueByCheckpoint.firstEntry().getValue() > System.currentTimeMillis()) {
      return Optional.empty();
    }
    return Optional.of(dueByCheckpoint.pollFirstEntry().getKey());
  }
}
