package net.tidewater.fleet;

import java.util.regex.Pattern;
import org.apache.flink.api.common.functions.FilterFunction;

/** Matches a precompiled pattern that backtracks for milliseconds on every record. */
final class CallSignCheck implements FilterFunction<Position> {
  private static final long serialVersionUID = 1;
  private static final Pattern DISTRESS = Pattern.compile(".*,.*,.*,.*MAYDAY");

  @Override
  public boolean filter(Position position) {
    return !isDistressCall(position.sentence.substring(0, 250));
  }

  private static boolean isDistressCall(String sentence) {
    return DISTRESS.matcher(sentence).matches();
  }
}
