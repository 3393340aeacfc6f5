// Further libraries and containers, to show whether what suits libraries.cc holds elsewhere.
#include "timer.h"

#define PCRE2_CODE_UNIT_WIDTH 8

#include <cstring>
#include <deque>
#include <glib.h>
#include <gmp.h>
#include <libxml/parser.h>
#include <lzma.h>
#include <map>
#include <numeric>
#include <openssl/sha.h>
#include <pcre2.h>
#include <queue>
#include <yaml.h>

static int compare_addresses(gconstpointer a, gconstpointer b)
{
    return (a > b) - (a < b);
}

static void set_random(mpz_t number, size_t words)
{
    std::vector<uint64_t> digits(words);
    std::generate(digits.begin(), digits.end(), std::ref(rng));
    mpz_init(number);
    mpz_import(number, words, 1, sizeof digits[0], 0, 0, digits.data());
}

static double time_yaml_load(size_t n)
{
    std::string s;
    while (n--)
        s += word() + ": [" + word() + ", 1]\n";
    yaml_parser_t parser;
    yaml_document_t document;
    yaml_parser_initialize(&parser);
    yaml_parser_set_input_string(&parser, (const yaml_char_t *)s.data(), s.size());
    double ns = timed([&] { yaml_parser_load(&parser, &document); });
    yaml_document_delete(&document);
    yaml_parser_delete(&parser);
    return ns;
}

static double time_xml_read(size_t n)
{
    std::string s = "<r>";
    while (n--)
        s += "<i k='" + word() + "'>" + word() + "</i>";
    s += "</r>";
    xmlDoc *document;
    double ns = timed([&] { document = xmlReadMemory(s.data(), s.size(), 0, 0, 0); });
    xmlFreeDoc(document);
    return ns;
}

static double time_pcre2_match(size_t n)
{
    auto s = prose(n);
    int error;
    size_t offset;
    pcre2_code *code =
        pcre2_compile((PCRE2_SPTR) "(ab|cd) [0-9]+[xy]", PCRE2_ZERO_TERMINATED, 0, &error, &offset, 0);
    pcre2_match_data *match = pcre2_match_data_create(2, 0);
    double ns = timed([&] { sink = pcre2_match(code, (PCRE2_SPTR)s.data(), s.size(), 0, 0, match, 0); });
    pcre2_match_data_free(match);
    pcre2_code_free(code);
    return ns;
}

static double time_xz_encode(size_t n)
{
    auto s = prose(n);
    std::vector<uint8_t> out(lzma_stream_buffer_bound(s.size()));
    size_t used = 0;
    return timed([&] {
        sink = lzma_easy_buffer_encode(0, LZMA_CHECK_CRC32, 0, (const uint8_t *)s.data(), s.size(),
                                       out.data(), &used, out.size());
    });
}

static double time_sha256(size_t n)
{
    std::vector<unsigned char> data(n, 'x');
    unsigned char digest[SHA256_DIGEST_LENGTH];
    return timed([&] { SHA256(data.data(), n, digest); });
}

static double time_gmp_add(size_t n)
{
    mpz_t a, b;
    set_random(a, n);
    set_random(b, n);
    double ns = timed([&] { mpz_add(a, a, b); });
    mpz_clears(a, b, NULL);
    return ns;
}

static double time_gmp_to_hex(size_t n)
{
    mpz_t a;
    set_random(a, n);
    double ns = timed([&] { free(mpz_get_str(0, 16, a)); });
    mpz_clear(a);
    return ns;
}

static double time_gmp_fibonacci_loop(size_t n)
{
    mpz_t a, b;
    mpz_init_set_ui(a, 0);
    mpz_init_set_ui(b, 1);
    double ns = timed([&] {
        while (n--) {
            mpz_add(a, a, b);
            mpz_swap(a, b);
        }
    });
    mpz_clears(a, b, NULL);
    return ns;
}

static double time_g_hash_table_fill(size_t n)
{
    auto v = numbers(n);
    GHashTable *table = g_hash_table_new(0, 0);
    double ns = timed([&] {
        for (int x : v)
            g_hash_table_add(table, GINT_TO_POINTER(x));
    });
    g_hash_table_unref(table);
    return ns;
}

static double time_g_tree_fill(size_t n)
{
    auto v = numbers(n);
    GTree *tree = g_tree_new(compare_addresses);
    double ns = timed([&] {
        for (int x : v)
            g_tree_insert(tree, GINT_TO_POINTER(x), 0);
    });
    g_tree_unref(tree);
    return ns;
}

static double time_g_slist_insert_sorted(size_t n)
{
    auto v = numbers(n);
    GSList *list = 0;
    double ns = timed([&] {
        for (int x : v)
            list = g_slist_insert_sorted(list, GINT_TO_POINTER(x), compare_addresses);
    });
    g_slist_free(list);
    return ns;
}

static double time_deque_push_front(size_t n)
{
    std::deque<long> d;
    return timed([&] {
        while (n--)
            d.push_front(n);
        sink = d.size();
    });
}

static double time_set_union(size_t n)
{
    auto a = numbers(n), b = numbers(n);
    std::sort(a.begin(), a.end());
    std::sort(b.begin(), b.end());
    std::vector<int> both(2 * n);
    return timed(
        [&] { sink = std::set_union(a.begin(), a.end(), b.begin(), b.end(), both.begin()) - both.begin(); });
}

static double time_map_walk(size_t n)
{
    std::map<int, int> m;
    for (int x : numbers(n))
        m[x] = x;
    return timed([&] {
        size_t sum = 0;
        for (auto &entry : m)
            sum += entry.second;
        sink = sum;
    });
}

static double time_heap_drain(size_t n)
{
    auto v = numbers(n);
    std::priority_queue<int> heap(v.begin(), v.end());
    return timed([&] {
        for (; !heap.empty(); heap.pop())
            sink = heap.top();
    });
}

static double time_memcpy(size_t n)
{
    std::vector<char> from(n, 'x'), to(n, 'y');
    double ns = timed([&] { memcpy(to.data(), from.data(), n); });
    sink = to[rng() % n];
    return ns;
}

static double time_is_permutation(size_t n)
{
    auto a = numbers(n), b = a;
    std::shuffle(b.begin(), b.end(), rng);
    return timed([&] { sink = std::is_permutation(a.begin(), a.end(), b.begin()); });
}

static double time_edit_distance(size_t n)
{
    auto a = prose(n), b = prose(n);
    std::vector<int> row(n + 1);
    std::iota(row.begin(), row.end(), 0);
    return timed([&] {
        for (size_t i = 0; i < n; i++) {
            int diagonal = row[0]++;
            for (size_t k = 0; k < n; k++) {
                int best = std::min({ row[k] + 1, row[k + 1] + 1, diagonal + (a[i] != b[k]) });
                diagonal = row[k + 1];
                row[k + 1] = best;
            }
        }
        sink = row[n];
    });
}

static double time_matrix_product(size_t n)
{
    std::vector<double> a(n * n, 1.5), b(n * n, 2.5), c(n * n);
    return timed([&] {
        for (size_t i = 0; i < n; i++)
            for (size_t j = 0; j < n; j++)
                for (size_t k = 0; k < n; k++)
                    c[i * n + j] += a[i * n + k] * b[k * n + j];
        sink = c[rng() % c.size()];
    });
}

static double time_floyd_warshall(size_t n)
{
    auto v = numbers(n * n);
    std::vector<long> d(v.begin(), v.end());
    return timed([&] {
        for (size_t k = 0; k < n; k++)
            for (size_t i = 0; i < n; i++)
                for (size_t j = 0; j < n; j++)
                    d[i * n + j] = std::min(d[i * n + j], d[i * n + k] + d[k * n + j]);
        sink = d[rng() % d.size()];
    });
}

static const std::vector<Case> cases = {
    { "yaml_load_1", 20000, time_yaml_load },
    { "xml_read_1", 20000, time_xml_read },
    { "pcre2_match_1", 1000000, time_pcre2_match },
    { "xz_encode_1", 300000, time_xz_encode },
    { "sha256_1", 2000000, time_sha256 },
    { "gmp_add_1", 1000000, time_gmp_add },
    { "gmp_to_hex_1", 200000, time_gmp_to_hex },
    { "gmp_fibonacci_loop_2", 30000, time_gmp_fibonacci_loop },
    { "g_hash_table_fill_1", 200000, time_g_hash_table_fill },
    { "g_tree_fill_1", 50000, time_g_tree_fill },
    { "g_slist_insert_sorted_2", 2000, time_g_slist_insert_sorted },
    { "deque_push_front_1", 1000000, time_deque_push_front, IN_HEADERS },
    { "set_union_1", 100000, time_set_union, IN_HEADERS },
    { "map_walk_1", 60000, time_map_walk, IN_HEADERS },
    { "heap_drain_1", 100000, time_heap_drain, IN_HEADERS },
    { "memcpy_1", 16000000, time_memcpy },
    { "is_permutation_2", 3000, time_is_permutation, IN_HEADERS },
    { "edit_distance_2", 1000, time_edit_distance, IN_HEADERS },
    { "matrix_product_3", 70, time_matrix_product, IN_HEADERS },
    { "floyd_warshall_3", 100, time_floyd_warshall, IN_HEADERS },
};

int main(int argc, char **argv)
{
    return run_all(cases, argc, argv);
}
