// Two threads, each with its own field. Aligned to 8 bytes, the pair cannot straddle two lines.
public class Gauges {
  volatile int filler, input, output;

  public static void main(String[] arguments) throws InterruptedException {
    Gauges meter = new Gauges();
    final int steps = Integer.parseInt(arguments[0]);
    Thread other = new Thread(() -> {
      for (int step = 0; step < steps; step++) meter.input = step;
    });
    other.start();
    for (int step = 0; step < steps; step++) meter.output = step;
    other.join();
  }
}
