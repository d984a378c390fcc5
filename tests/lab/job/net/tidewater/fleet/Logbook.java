package net.tidewater.fleet;

import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichMapFunction;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;

/** Keeps every report of a vessel, so that the state grows by about a kilobyte a record. */
final class Logbook extends RichMapFunction<Position, Position> {
  private static final long serialVersionUID = 1;

  private transient ListState<String> entries;

  @Override
  public void open(OpenContext context) {
    entries = getRuntimeContext().getListState(new ListStateDescriptor<>("entries", Types.STRING));
  }

  @Override
  public Position map(Position position) throws Exception {
    entries.add(position.sentence);
    return position;
  }
}
