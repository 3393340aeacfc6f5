// SPDX-License-Identifier: MIT
package java.lang.invoke;

import jdk.internal.misc.Unsafe;
import jdk.internal.vm.annotation.DontInline;
import jdk.internal.vm.annotation.ForceInline;
import jdk.internal.vm.annotation.Hidden;
import jdk.internal.vm.annotation.Stable;

/**
 * What rewritten methods call. It counts as a trampoline does, and leaves for calls.c only to measure.
 *
 * Every class loader and module can see this package, and only it can ask which compiler made the running code.
 * A token stands for a call: 0 if it is ignored, 1 + its caller's site if it is counted, and below 0 if it is measured.
 */
public final class PerflawProbe {
    // calls.c asserts that these agree with guest/wire/slab.h with its own Slot, and with PlJavaSite.
    private static final int SLOT_COUNT = 1 << 14, SLOT_BYTES = 64, SLOT_COUNTERS = 8, SLOT_RUNNING = 16;
    private static final int ENTRY_BYTES = 8, ENTRY_UNTIL_REVIEW = 4;
    private static final int COUNTER_BITS = 16, COUNTER_BYTES = 16, COUNTER_TALLY = 8, TALLY_STEP = 0xffff;
    private static final int KEY_SITE_SHIFT = 47, CALLER_FACTOR = 0x9e3779b1, SITE_FACTOR = 0x85ebca6b;

    private static final Unsafe MEMORY = Unsafe.getUnsafe();
    private static final long THREAD_ID = MEMORY.objectFieldOffset(Thread.class, "tid");
    private static final long NATIVE_THREAD = MEMORY.objectFieldOffset(Thread.class, "eetop");
    private static final long SLOTS = slots(), SITES = sites();

    /** By method. The compilers take an element that is set for a constant, and so drop the whole probe. */
    @Stable private static final boolean[] RETIRED = retired();

    private PerflawProbe() {}

    @Hidden @ForceInline public static int enter(int method) {
        return RETIRED[method] ? 0 : count(method);
    }

    /** Only the optimising compiler knows a constant when it sees one. */
    @Hidden @ForceInline public static void exit(int token) {
        if (token != 0)
            leave(token, MethodHandleImpl.isCompileConstant(MEMORY));
    }

    /** If the stack is about to overflow, that is left to happen in the program's own code. */
    @Hidden @DontInline private static int count(int method) {
        try {
            long thread = threadId(), slot = slotOf(thread), entry = SITES + (long) method * ENTRY_BYTES;
            int site = MEMORY.getInt(entry), untilReview = MEMORY.getInt(entry + ENTRY_UNTIL_REVIEW);
            if (untilReview > 1)
                MEMORY.putInt(entry + ENTRY_UNTIL_REVIEW, untilReview - 1);
            if (untilReview != 1 && MEMORY.getLong(slot) == thread) {
                int caller = MEMORY.getInt(slot + SLOT_RUNNING);
                if (tally(MEMORY.getLong(MEMORY.getLong(slot + SLOT_COUNTERS)), site, caller)) {
                    MEMORY.putInt(slot + SLOT_RUNNING, site);
                    return 1 + caller;
                }
            }
            return begin(method, thread, isVirtual());
        } catch (StackOverflowError full) {
            return 0;
        }
    }

    /** False, with nothing counted, if the agent must see this call. */
    @ForceInline private static boolean tally(long counters, int site, int caller) {
        long key = site + 1L << KEY_SITE_SHIFT ^ caller;
        for (int index = caller * CALLER_FACTOR + site * SITE_FACTOR >>> 32 - COUNTER_BITS; counters != 0; index++) {
            long counter = counters + (long) (index & (1 << COUNTER_BITS) - 1) * COUNTER_BYTES;
            long found = MEMORY.getLong(counter), tally = MEMORY.getLong(counter + COUNTER_TALLY);
            if (found == key && (short) tally > 0) {
                MEMORY.putLong(counter + COUNTER_TALLY, tally + TALLY_STEP);
                return true;
            }
            if (found == key || found == 0)
                break;
        }
        return false;
    }

    @Hidden @DontInline private static void leave(int token, boolean isCompiled) {
        try {
            long thread = threadId(), slot = slotOf(thread);
            int caller = token < 0 ? end(token, thread, isCompiled) : token - 1;
            if (MEMORY.getLong(slot) != thread)
                return;
            MEMORY.putInt(slot + SLOT_RUNNING, caller);
            if (caller == 0 && isVirtual()) // Nothing tells us when a virtual thread ends.
                MEMORY.putLongVolatile(null, slot, 0);
        } catch (StackOverflowError full) {
            // The exit of a call further out tidies up.
        }
    }

    /** Never 0, even in a native thread that is still being attached. getId() may be the program's own. */
    @ForceInline private static long threadId() {
        return MEMORY.getLong(Thread.currentThread(), THREAD_ID) + 1;
    }

    @ForceInline private static long slotOf(long thread) {
        return SLOTS + (thread & SLOT_COUNT - 1) * SLOT_BYTES;
    }

    @ForceInline private static boolean isVirtual() {
        return MEMORY.getLong(Thread.currentThread(), NATIVE_THREAD) == 0;
    }

    /** A measured call gives each argument in turn, and then starts its clocks. Each returns the token. */
    @Hidden public static native int give(int token, double argument);
    @Hidden public static native int give(int token, Object argument);
    @Hidden public static native void start(int token);

    private static native int begin(int method, long thread, boolean isVirtual);
    private static native int end(int token, long thread, boolean isCompiled);
    private static native long slots();
    private static native long sites();
    private static native boolean[] retired();
}
