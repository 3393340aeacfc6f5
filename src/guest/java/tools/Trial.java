// SPDX-License-Identifier: MIT

/** Prints what a call of an empty method costs, in nanoseconds, as trial.c does. The best batch is a compiled one. */
final class Trial {
    private static final int STEPS = 1000;
    private static final long TRIAL_NS = 150_000_000;

    private static void trial_function(int size) {}

    private static long trial_batch() {
        long start = System.nanoTime();
        for (int step = 0; step < STEPS; step++)
            trial_function(step);
        return System.nanoTime() - start;
    }

    public static void main(String[] arguments) {
        long best = Long.MAX_VALUE;
        for (long start = System.nanoTime(); System.nanoTime() - start < TRIAL_NS;)
            best = Math.min(best, trial_batch());
        System.out.println((double) best / STEPS);
    }
}
