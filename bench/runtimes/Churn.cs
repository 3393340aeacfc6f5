// Allocates on two threads, and throws, by a fault too.
using System;
using System.Threading.Tasks;

class Churn {
    static int Fall(int depth, int[] nothing) { return depth == 0 ? nothing[0] : Fall(depth - 1, nothing) + 1; }

    static long Work() {
        var kept = new string[50000];
        long sum = 0;
        for (int i = 0; i < 1000000; i++) {
            sum += (kept[i % kept.Length] = "item" + i).Length;
            try { sum += Fall(i % 7, i % 500 == 0 ? null : new int[40]); } catch (NullReferenceException) { sum++; }
        }
        GC.Collect();
        return sum;
    }

    static void Main() {
        var other = Task.Run(() => Work());
        Console.WriteLine(Work() + other.Result);
    }
}
