// Allocates, throws (by a fault, too), and has compiled code thrown away.
import java.util.HashMap;

public class Churn {
    static int fall(int depth, int[] nothing) {
        return depth == 0 ? nothing[0] : fall(depth - 1, nothing) + 1;
    }

    public static void main(String[] arguments) {
        var kept = new HashMap<Integer, Object>();
        long sum = 0;
        for (int i = 0; i < 3_000_000; i++) {
            kept.put(i % 50_000, i < 2_000_000 ? "item" + i : new StringBuilder().append(i));
            sum += kept.get(i % 50_000).toString().length();
            try {
                sum += fall(i % 7, i % 100 == 0 ? null : new int[40]);
            } catch (NullPointerException error) {
                sum++;
            }
        }
        System.gc();
        System.out.println(sum);
    }
}
