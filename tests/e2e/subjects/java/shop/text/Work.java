package shop.text;

import java.util.*;
import java.util.concurrent.*;

/** Jobs whose counts and costs are known. The first argument names one. */
final class Work {
    static volatile Object kept;

    static void table(int rows) {
        for (int row = 0; row < rows; row++)
            kept = new long[rows];
    }

    static int step(int size) { return Math.abs(size) % 7; }
    static int getter(int size) { return size + 1; }

    static long steps(int count) {
        long sum = 0;
        for (int i = 0; i < count; i++)
            sum += step(getter(i));
        return sum;
    }

    static long nap(int turn) throws InterruptedException {
        Thread.sleep(20);
        return steps(turn);
    }

    static void collect() { System.gc(); }
    static void rest() throws InterruptedException { Thread.sleep(50); }

    static long sumOf(ExecutorService threads, int tasks, Callable<Long> task) throws Exception {
        long sum = 0;
        for (Future<Long> result : threads.invokeAll(Collections.nCopies(tasks, task)))
            sum += result.get();
        threads.shutdown();
        return sum;
    }

    /** By reflection, so that this compiles with JDK 17. */
    static ExecutorService virtualThreads() throws Exception {
        return (ExecutorService) Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
    }

    /** Prints the nanoseconds of collections that have much to trace. */
    static void pauses() {
        kept = new LinkedList<>(Collections.nCopies(500_000, ""));
        long start = System.nanoTime();
        for (int round = 0; round < 3; round++)
            collect();
        System.out.println(System.nanoTime() - start);
    }

    public static void main(String[] arguments) throws Exception {
        switch (arguments[0]) {
            case "tables" -> new Random(1).ints(400, 10, 200).forEach(Work::table);
            case "threads" -> System.out.println(sumOf(Executors.newFixedThreadPool(4), 8, () -> steps(500_000)));
            case "virtual" -> System.out.println(sumOf(virtualThreads(), 300, () -> nap(10)));
            case "once" -> rest();
            default -> pauses();
        }
    }
}
