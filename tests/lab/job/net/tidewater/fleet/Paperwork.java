package net.tidewater.fleet;

import java.io.IOException;
import java.io.ObjectOutputStream;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.zip.GZIPOutputStream;
import org.apache.flink.api.common.functions.MapFunction;

/** Five ordinary steps. Each repeats for the same time, so that none leads on any machine. */
enum Paperwork implements MapFunction<Position, Position> {
  TOKENISE {
    @Override
    int once(String sentence) {
      return new TreeSet<>(Arrays.asList(sentence.split(","))).size();
    }
  },
  VALIDATE {
    @Override
    int once(String sentence) {
      return (int) FIELD.matcher(sentence).results().count();
    }
  },
  ENCODE {
    @Override
    int once(String sentence) throws IOException {
      try (ObjectOutputStream out = new ObjectOutputStream(OutputStream.nullOutputStream())) {
        out.writeObject(sentence);
      }
      return 1;
    }
  },
  PACK {
    @Override
    int once(String sentence) throws IOException {
      try (GZIPOutputStream out = new GZIPOutputStream(OutputStream.nullOutputStream())) {
        out.write(sentence.getBytes(StandardCharsets.UTF_8));
      }
      return 1;
    }
  },
  SEAL {
    @Override
    int once(String sentence) throws GeneralSecurityException {
      return MessageDigest.getInstance("SHA3-256").digest(sentence.getBytes(StandardCharsets.UTF_8)).length;
    }
  };

  private static final Pattern FIELD = Pattern.compile("[A-Z]+[0-9]+");
  private static final long NANOS_EACH = 400_000;

  abstract int once(String sentence) throws IOException, GeneralSecurityException;

  @Override
  public Position map(Position position) throws IOException, GeneralSecurityException {
    long end = System.nanoTime() + NANOS_EACH;
    while (System.nanoTime() < end) {
      // The result is used, so that the compiler keeps the work.
      position.time += once(position.sentence) & 1;
    }
    return position;
  }
}
