import java.io.PrintWriter;
import java.io.StringWriter;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.concurrent.Callable;
import org.eclipse.jdt.core.compiler.batch.BatchCompiler;
import org.mozilla.javascript.Context;

/** Rounds PROGRAM COUNT SOURCES: does one job over and over, and prints each round's wall time, CPU time and result. */
final class Rounds {
    private static final String SCRIPT = """
        var words = [], counts = {};
        for (var i = 0; i < 6000; i++)
            words.push('w' + (i * 7919 % 1013).toString(36));
        words.sort(function (a, b) { return a < b ? -1 : a > b ? 1 : 0; });
        words.join(' ').replace(/w(\\w+)/g, function (all, stem) { counts[stem] = (counts[stem] || 0) + 1; });
        JSON.stringify(JSON.parse(JSON.stringify(counts))).length;
        """;

    private static Object rhino() {
        try (Context context = Context.enter()) {
            context.setOptimizationLevel(-1);
            return context.evaluateString(context.initStandardObjects(), SCRIPT, "words.js", 1, null);
        }
    }

    private static Object h2() throws SQLException {
        try (Connection database = DriverManager.getConnection("jdbc:h2:mem:");
             Statement statement = database.createStatement()) {
            statement.execute("CREATE TABLE item (id INT PRIMARY KEY, kind INT, name VARCHAR)");
            statement.execute("CREATE INDEX ON item (kind)");
            PreparedStatement insert =
                database.prepareStatement("INSERT INTO item VALUES (?1, MOD(?1 * 31, 97), 'item' || ?1)");
            for (int id = 0; id < 2000; id++) {
                insert.setInt(1, id);
                insert.execute();
            }
            ResultSet top = statement.executeQuery(
                "SELECT MAX(b.name) FROM item a JOIN item b ON a.kind = b.kind GROUP BY a.kind ORDER BY 1");
            return top.next() ? top.getString(1) : null;
        }
    }

    private static Object ecj(String sources) {
        PrintWriter quiet = new PrintWriter(new StringWriter());
        String[] arguments = { "-17", "-d", "none", "-proc:none", "-cp", "/usr/share/java/asm-all.jar", sources };
        return BatchCompiler.compile(arguments, quiet, quiet, null);
    }

    public static void main(String[] arguments) throws Exception {
        System.setProperty("jdt.compiler.useSingleThread", "true");
        Callable<Object> job = switch (arguments[0]) {
            case "rhino" -> Rounds::rhino;
            case "h2" -> Rounds::h2;
            default -> () -> ecj(arguments[2]);
        };
        ThreadMXBean threads = ManagementFactory.getThreadMXBean();
        for (int left = Integer.parseInt(arguments[1]); left > 0; left--) {
            long wall = System.nanoTime(), cpu = threads.getCurrentThreadCpuTime();
            Object result = job.call();
            System.out.println(System.nanoTime() - wall + " " + (threads.getCurrentThreadCpuTime() - cpu) + " " + result);
        }
    }
}
