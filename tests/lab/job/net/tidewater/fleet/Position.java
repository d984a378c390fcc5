package net.tidewater.fleet;

/** One report of a vessel's position. A POJO, so that Flink does not fall back on Kryo. */
public class Position {
  public long vessel;
  public long time;
  public String sentence;

  public Position() {}

  Position(long vessel, long time, String sentence) {
    this.vessel = vessel;
    this.time = time;
    this.sentence = sentence;
  }
}
