package shop.text;

import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.*;
import java.util.stream.IntStream;

/** Passes objects of many kinds, and prints the length of each container as the JDK gives it. */
final class Features {
    enum Mode { LINE, SQUARE { @Override public String toString() { throw new Error("ran"); } } }
    record Page(int width, String title, Page next) {}

    static final class Trap extends ArrayList<String> {
        final long limit = 1L << 40;
        @Override public int size() { throw new Error("ran"); }
        @Override public int hashCode() { throw new Error("ran"); }
    }

    static final class Foreign extends AbstractList<String> {
        @Override public int size() { throw new Error("ran"); }
        @Override public String get(int index) { throw new Error("ran"); }
    }

    final Page page = new Page(80, "title", new Page(40, "second", new Page(20, "too deep", null)));
    final Trap trap = new Trap();
    final Features self = this;

    void mixed(byte small, long large, float half, double scale, char letter, boolean strict, Mode mode, Integer boxed,
               Optional<String> maybe, AtomicReference<Object> loop, Object nothing, List<String> wrapped, int... rest) {}

    static void container(Object items) {}

    public static void main(String[] arguments) {
        Features features = new Features();
        features.trap.add("one");
        AtomicReference<Object> loop = new AtomicReference<>();
        loop.set(loop);
        features.mixed((byte) -3, 1L << 50, 0.5f, 1.5, 'A', true, Mode.SQUARE, 7, Optional.of("four"), loop, null,
                       Collections.unmodifiableList(new Foreign()), 1, 2);

        List<Integer> list = IntStream.range(0, 11).boxed().toList();
        Map<Integer, Integer> map = new HashMap<>(), contended = new ConcurrentHashMap<>();
        list.forEach(key -> map.put(key, key));
        IntStream.range(0, 100_000).parallel().forEach(key -> contended.put(key, key));
        ArrayDeque<Integer> ring = new ArrayDeque<>(list);
        for (int turn = 0; turn < 5; turn++)
            ring.add(ring.remove());
        Properties properties = new Properties();
        properties.put("key", "value");
        for (Object items : new Object[] {
                 list, List.of(), List.of(1), List.of(1, 2), list.subList(2, 9), Set.of(1), Set.of(1, 2), Set.copyOf(list),
                 Map.of(1, 1), Map.copyOf(map), new ArrayList<>(list), new ArrayList<>(list).subList(1, 4),
                 new LinkedList<>(list), new Vector<>(list), new PriorityQueue<>(list), ring, new ArrayDeque<>(list),
                 Arrays.asList(1, 2, 3), new HashSet<>(list), new LinkedHashSet<>(list), new TreeSet<>(list), map,
                 map.keySet(), map.values(), map.entrySet(), new LinkedHashMap<>(map), new LinkedHashMap<>(map).values(),
                 new TreeMap<>(map), new TreeMap<>(map).keySet(), new Hashtable<>(map), new IdentityHashMap<>(map),
                 new WeakHashMap<>(map), properties, EnumSet.allOf(Mode.class), new EnumMap<>(Map.of(Mode.LINE, 1)),
                 contended, contended.keySet(), new ConcurrentSkipListMap<>(map), new ConcurrentSkipListSet<>(list),
                 new CopyOnWriteArrayList<>(list), new CopyOnWriteArraySet<>(list), new LinkedBlockingQueue<>(list),
                 new LinkedBlockingDeque<>(list), new ArrayBlockingQueue<>(20, false, list), Collections.emptyList(),
                 Collections.singleton(1), Collections.nCopies(6, 1), Collections.synchronizedMap(map),
                 Collections.unmodifiableList(Collections.synchronizedList(new ArrayList<>(list))),
                 "na\u00efve", new StringBuilder("builder"), new double[9], ByteBuffer.allocate(30).position(10), BigInteger.TWO.pow(100) }) {
            container(items);
            System.out.println(items instanceof Collection<?> all ? all.size()
                               : items instanceof Map<?, ?> all ? all.size()
                               : items instanceof CharSequence text ? text.length()
                               : items instanceof ByteBuffer buffer ? buffer.remaining()
                               : items instanceof BigInteger number ? (number.bitLength() + 31) / 32
                                                                    : ((double[]) items).length);
        }
    }
}
