<?php
// PHP functions of known cost, and control flow that is hard to observe. The first argument picks a scene.
namespace Shop\Text;

enum Mode { case Line; case Square; }

class Settings implements \Countable
{
    public int $width = 80;
    public int $unset;
    public function count(): int { echo "count() ran\n"; return 0; }
    public function __get($name) { echo "__get() ran\n"; return 0; }
}

class Parser
{
    private array $rules = [1, 2, 3];
    protected ?Settings $settings;

    public function __construct() { $this->settings = new Settings(); unset($this->settings->unset); }

    public function parse(string $text, Mode $mode, float $scale = 1.5, &$strict = true, ...$rest): int
    {
        return strlen(pad($mode === Mode::Line ? 4000 * strlen($text) : 8 * strlen($text) ** 2));
    }
}

function pad(int $bytes): string { return str_repeat('x', $bytes); }

function laws(): void
{
    mt_srand(1);
    $parser = new Parser();
    for ($total = $round = 0; $round < 400; $round++)
        $total += $parser->parse(str_repeat('a', mt_rand(20, 200)), mt_rand(0, 1) ? Mode::Line : Mode::Square);
    echo "$total\n";
}

function fail(int $depth): never { $depth ? fail($depth - 1) : throw new \RuntimeException('deep'); }
function numbers(int $count) { try { while ($count--) yield $count; } finally { echo "closed\n"; } }
function both() { yield from numbers(2); yield from numbers(1); }
function wait(int $turn): int { return $turn + \Fiber::suspend($turn); }
function recurse(int $depth): int { return $depth ? 1 + recurse($depth - 1) : 0; }

function flow(): void
{
    try { fail(5); } catch (\RuntimeException $error) { echo $error->getTraceAsString(), "\n"; }
    echo implode(',', iterator_to_array(both(), false)), "\n";
    numbers(9)->current();
    $fibers = array_map(fn($turn) => new \Fiber(function () use ($turn) { echo wait($turn), "\n"; }), range(0, 3));
    foreach ($fibers as $fiber)
        $fiber->start();
    pad(1 << 20);
    usleep(20000);
    foreach ([2, 0, 1] as $turn)
        $fibers[$turn]->resume(10);
    echo (new class { public function __call($name, $rest) { return $name; } })->magic(), recurse(20000), "\n";
    echo json_encode([get_loaded_extensions(), get_loaded_extensions(true), getenv(), ini_get_all(null, false),
                      php_ini_scanned_files()]), "\n";
    register_shutdown_function(fn() => print(pad(3) . "\n"));
    ini_set('memory_limit', '16M');
    ini_set('log_errors', '0');
    pad(1 << 30);
}

function target(int $n): int { return $n + 1; }
trait Borrowed { public function original(int $n): int { return $n + 2; } }
class Routes
{
    use Borrowed { original as renamed; }
    public function __construct() { target(0); }
    public function __call($name, $rest) { return $rest[0]; }
    public static function target(int $n): int { return $n + 3; }
}

function routes(): void
{
    for ($sum = $round = 0; $round < 100; $round++) {
        [$routes, $name, $function] = [new Routes(), 'target', 'Shop\Text\target'];
        $sum += abs(TARGET(abs(\Shop\Text\target(1)))) + $function(1) + target(...)(1) + array_map($function, [1])[0];
        $sum += call_user_func($function, 1) + Routes::target(1) + $routes->$name(1) + $routes?->target(1);
        $sum += [$routes, $name](1) + $routes->original($routes->renamed(1)) + $routes->absent(1);
    }
    echo "$sum\n";
}

('Shop\Text\\' . ($argv[1] ?? 'laws'))();
