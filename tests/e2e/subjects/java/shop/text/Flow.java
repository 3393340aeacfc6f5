package shop.text;

import java.io.*;
import java.lang.reflect.*;
import java.util.*;
import java.util.stream.Stream;

/** Prints all that a rewritten class could give away, and ends with status 3. */
public final class Flow {
    static class Base implements Serializable {
        Base(int size) {
            if (size < 0)
                throw new IllegalArgumentException("size " + size);
        }
    }

    static final class Derived extends Base {
        Derived(long size, boolean negates) { super(negates ? (int) -size : new StringBuilder("abc").length()); }
        Derived() { this(1, false); }
    }

    public static final class Plugin implements Runnable {
        @Override public void run() { System.out.println(getClass().getClassLoader().getName()); }
    }

    /** Like OSGi's, it finds only java.* in its parent. Like a sandbox's, it may refuse some of that. */
    static final class Isolated extends ClassLoader {
        private final String refused;

        Isolated(String refused) {
            super("isolated", null);
            this.refused = refused;
        }

        @Override protected Class<?> loadClass(String name, boolean resolves) throws ClassNotFoundException {
            if (name.startsWith(refused))
                throw new ClassNotFoundException(name);
            if (name.startsWith("java."))
                return super.loadClass(name, resolves);
            try (InputStream file = Flow.class.getResourceAsStream("/" + name.replace('.', '/') + ".class")) {
                byte[] bytes = file.readAllBytes();
                return defineClass(name, bytes, 0, bytes.length);
            } catch (IOException failure) {
                throw new ClassNotFoundException(name);
            }
        }
    }

    static synchronized double fail(long depth, double scale) {
        try {
            synchronized (Flow.class) {
                return depth == 0 ? Integer.parseInt("none") : scale * fail(depth - 1, scale);
            }
        } finally {
            System.out.println("left " + depth);
        }
    }

    static int countDown(int size) {
        do
            size--;
        while (size > 0);
        return size;
    }

    static int overflow(Object held) { return overflow(held) + held.hashCode(); }
    static int length(int[][] rows) { return rows[0].length; }
    static int length(String text, List<String> more) { return text.length() + more.size(); }

    static void attempt(Runnable step) {
        try {
            step.run();
        } catch (RuntimeException failure) {
            failure.printStackTrace();
        } catch (StackOverflowError failure) {
            System.out.println(failure.getStackTrace()[0]);
        }
    }

    static void leave() { System.exit(3); }

    public static void main(String[] arguments) throws Exception {
        new Derived();
        attempt(() -> fail(2, 1.5));
        attempt(() -> new Derived(4, true));
        attempt(() -> length(new int[1][]));
        attempt(() -> overflow(""));
        System.out.println(countDown(5) + length("text", List.of()));
        System.out.println(ObjectStreamClass.lookup(Derived.class).getSerialVersionUID());
        for (Object[] members : List.of(Flow.class.getDeclaredMethods(), Flow.class.getDeclaredFields(),
                                        Derived.class.getDeclaredConstructors()))
            System.out.println(Arrays.stream(members).map(Object::toString).sorted().toList());
        for (String refused : List.of("java.net.", "java.lang.invoke."))
            ((Runnable) new Isolated(refused).loadClass(Plugin.class.getName()).getConstructor().newInstance()).run();
        InvocationHandler handler = (proxy, method, given) -> StackWalker.getInstance().walk(Stream::toList).toString();
        System.out.println(Proxy.newProxyInstance(Flow.class.getClassLoader(), new Class<?>[] { Runnable.class }, handler));
        System.out.println(Thread.getAllStackTraces().keySet().stream().map(Thread::getName).sorted().toList());
        System.out.println(System.getenv("JAVA_TOOL_OPTIONS") + " " + System.getProperties().size() );
        leave();
    }
}
