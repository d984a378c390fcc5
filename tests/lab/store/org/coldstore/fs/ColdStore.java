package org.coldstore.fs;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.URI;
import org.apache.flink.core.fs.FSDataOutputStream;
import org.apache.flink.core.fs.FSDataOutputStreamWrapper;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.fs.FileSystemFactory;
import org.apache.flink.core.fs.Path;
import org.apache.flink.core.fs.local.LocalFileSystem;

/** {@code coldstore://}: local files, written at 70 kB a second, as to an overloaded object store. */
public final class ColdStore implements FileSystemFactory {
  private static final int BYTES_PER_MILLISECOND = 70;

  @Override
  public String getScheme() {
    return "coldstore";
  }

  @Override
  public FileSystem create(URI uri) {
    return new LocalFileSystem() {
      @Override
      public URI getUri() {
        return URI.create("coldstore:///");
      }

      @Override
      public FSDataOutputStream create(Path path, WriteMode mode) throws IOException {
        FSDataOutputStream file = super.create(path, mode);
        return path.getName().contains("_metadata") ? file : new Upload(file);
      }
    };
  }

  private static final class Upload extends FSDataOutputStreamWrapper {
    Upload(FSDataOutputStream file) {
      super(file);
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
      try {
        Thread.sleep(length / BYTES_PER_MILLISECOND);
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        throw new InterruptedIOException("upload cancelled");
      }
      super.write(bytes, offset, length);
    }
  }
}
