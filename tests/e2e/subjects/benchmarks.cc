// Benchmarks of known cost, named in each of the ways that Google Benchmark has.
#include <benchmark/benchmark.h>

#include <cmath>

static void spin(double steps)
{
    unsigned long value = 3;
    for (long step = static_cast<long>(steps); step > 0; step--)
        __asm__ volatile("imul %0, %0" : "+r"(value));
}

static void BM_Sort(benchmark::State &state)
{
    double n = state.range(0);
    for (auto _ : state)
        spin(n * std::log2(n));
    state.SetComplexityN(state.range(0));
}
BENCHMARK(BM_Sort)->RangeMultiplier(4)->Range(64, 1 << 16)->Complexity();

static void BM_Pairs(benchmark::State &state)
{
    for (auto _ : state)
        spin(state.range(0) * state.range(0));
    state.counters["pairs"] = state.range(0) * state.range(0);
    state.SetItemsProcessed(state.iterations());
}
BENCHMARK(BM_Pairs)->ArgName("n")->RangeMultiplier(2)->Range(32, 512)->Unit(benchmark::kMicrosecond);

template <typename T, int N> static void BM_Named(benchmark::State &state)
{
    for (auto _ : state)
        spin(100);
}
BENCHMARK_TEMPLATE(BM_Named, std::string, 2)->Args({ 3, -4 })->Iterations(10)->Threads(2)->UseRealTime();

static void BM_Captured(benchmark::State &state, int steps)
{
    for (auto _ : state)
        spin(steps);
    state.SetLabel("warm");
}
BENCHMARK_CAPTURE(BM_Captured, small, 10)
    ->ArgNames({ "time", "" })
    ->Args({ 5, 6 })
    ->MinTime(0.001)
    ->Repetitions(2);

static void BM_Broken(benchmark::State &state)
{
    state.SkipWithError("no input");
}
BENCHMARK(BM_Broken);

BENCHMARK_MAIN();
