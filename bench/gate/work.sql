PRAGMA synchronous = OFF;
PRAGMA cache_size = -8000;
DROP TABLE IF EXISTS t;
CREATE TABLE t(id INTEGER PRIMARY KEY, k INTEGER, name TEXT);
CREATE INDEX by_name ON t(name);
WITH RECURSIVE c(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM c WHERE i < 100000)
INSERT INTO t SELECT i, i * 7919 % 100003, printf('%060d', i * 104729 % 999983) FROM c;
CREATE INDEX by_k ON t(k);
SELECT count(*) FROM t WHERE name LIKE '%77%';
SELECT count(*), sum(a.id - b.id) FROM t a JOIN t b ON a.k = b.id;
SELECT max(n) FROM (SELECT count(*) AS n FROM t GROUP BY substr(name, 57));
