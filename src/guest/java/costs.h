/* SPDX-License-Identifier: MIT
 * costs.h: what only the JVM knows of a call's cost: the bytes that it took from the heap, and the time that
 * was not its own. */
#pragma once

#include "guest/java/jvm.h"

/** False if `alloc` is wanted and the JVM cannot tell it. */
bool pl_java_costs_start(JNIEnv *jni);

/** The handlers of the events between which the collector has stopped the program. */
void JNICALL pl_java_on_pause(jvmtiEnv *jvmti);
void JNICALL pl_java_on_pause_end(jvmtiEnv *jvmti);

/** A running total of the ticks that are no call's: the collector's pauses, and this thread's rewriting. A
 * virtual thread moves between threads, so it has only the first. */
uint64_t pl_java_foreign_ticks(bool is_virtual);

/** Tells the agent what this thread has allocated since the last time, if that is wanted. */
void pl_java_report_allocation(JNIEnv *jni);
bool pl_java_wants_allocation(void);

/** Keeps work of ours that runs Java code out of the costs of the calls around it. */
typedef struct {
    uint64_t start, foreign;
} PlOwnWork;
PlOwnWork pl_java_begin_own_work(JNIEnv *jni);
void pl_java_end_own_work(JNIEnv *jni, PlOwnWork work);
