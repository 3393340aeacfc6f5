import java.util.List;
import java.util.stream.IntStream;
import org.apache.commons.collections4.CollectionUtils;
import org.apache.commons.collections4.ListUtils;

/** Reconcile N: compares two lists of N names, by three methods of Commons Collections. One of them is quadratic. */
final class Reconcile {
    public static void main(String[] arguments) {
        int count = Integer.parseInt(arguments[0]);
        List<String> old = IntStream.range(0, count).mapToObj(id -> "name" + 2 * id).toList();
        List<String> fresh = IntStream.range(0, count).mapToObj(id -> "name" + 3 * id).toList();
        System.out.println(CollectionUtils.union(old, fresh).size());
        System.out.println(ListUtils.intersection(old, fresh).size());
        System.out.println(ListUtils.removeAll(old, fresh).size());
    }
}
