SELECT log(100), length('Zürich'), 2.5::int, 3.5::float8::int, 2.5::float8::int, (-2.5)::int, 1.005::numeric(4, 2), 2 ^ 10, -7 % 3 FROM @f WHERE id = 1
SELECT id, k, big, price, ratio, x, r, ok, name, city, word, code, day, at, instant, mood, key, until, "Mixed Case" FROM @f ORDER BY id
SELECT id FROM @f WHERE k NOT IN (1, NULL)
SELECT id FROM @f WHERE k NOT IN (SELECT k FROM @g)
SELECT id, k IN (SELECT k FROM @g), k NOT IN (SELECT k FROM @g WHERE k > 0), k IN (SELECT k FROM @g WHERE false), k <> ALL (SELECT k FROM @g), price IN (SELECT weight FROM @g) FROM @f
SELECT id FROM @f WHERE (k, 'one') IN (SELECT k, label FROM @g) OR k = ANY (ARRAY[0, -3]) OR name = ANY ('{apple,"a, b"}') OR city LIKE ANY (ARRAY['%slash'])
SELECT count(*), count(k), sum(k), sum(big), sum(price), avg(price), avg(k), avg(x), min(name), max(day), bool_and(ok), stddev(x), string_agg(name, ','), percentile_cont(0.5) WITHIN GROUP (ORDER BY x), mode() WITHIN GROUP (ORDER BY k) FROM @f WHERE id > 100
SELECT count(*), count(DISTINCT k), count(doc), sum(k), sum(DISTINCT k), sum(big), sum(ratio), avg(price), avg(k), avg(big), avg(x), min(name), max(name), min(at), max(instant), bool_and(ok), bool_or(ok), every(id > 0) FROM @f
SELECT k, stddev(price), stddev_pop(x), variance(id), var_pop(x), corr(x, id), covar_samp(x, id), covar_pop(x, id), regr_slope(x, id) FROM @f GROUP BY k
SELECT percentile_cont(0.25) WITHIN GROUP (ORDER BY price), percentile_cont(0.9) WITHIN GROUP (ORDER BY x DESC), percentile_disc(0.5) WITHIN GROUP (ORDER BY day), percentile_disc(0) WITHIN GROUP (ORDER BY name), mode() WITHIN GROUP (ORDER BY code) FROM @f
SELECT string_agg(name, '|' ORDER BY id DESC), string_agg(DISTINCT city, ', '), string_agg(id::text, '' ORDER BY k NULLS FIRST, id), string_agg(word, ' ' ORDER BY word) FILTER (WHERE id > 1) FROM @f
SELECT k, count(*) FILTER (WHERE ok), sum(price) FILTER (WHERE price > 15), round(100.0 * count(*) / sum(count(*)) OVER (), 1) FROM @f GROUP BY 1 HAVING count(*) < 9 ORDER BY 1 DESC
SELECT k, code, grouping(k, code), sum(price) FROM @f GROUP BY ROLLUP (k, code)
SELECT coalesce(k, 9) AS c, ok, count(*) FROM @f GROUP BY CUBE (coalesce(k, 9), ok) HAVING coalesce(k, 9) IS NULL OR ok
SELECT k, count(*) FROM @f WHERE false GROUP BY GROUPING SETS ((k), ())
SELECT 'all' AS part, count(*) FROM @f WHERE false GROUP BY 1
SELECT 1 AS one FROM @f HAVING true
SELECT id + 1 AS id, sum(price) AS price FROM @f WHERE id > 6 AND price > 0 GROUP BY id ORDER BY id DESC
SELECT k * 2 AS double_k, max(id) FROM @f GROUP BY double_k ORDER BY k * 2 NULLS FIRST
SELECT id FROM @f ORDER BY k DESC, price NULLS FIRST, id LIMIT 5 OFFSET 1
SELECT id FROM @f ORDER BY x DESC NULLS LAST OFFSET 5
SELECT DISTINCT k, ok FROM @f ORDER BY 1, 2 FETCH FIRST 4 ROWS ONLY
SELECT DISTINCT ON (k) k, id FROM @f ORDER BY k, id DESC
SELECT word, word > 'b', max(word) OVER (), least(word, 'B') FROM @f ORDER BY word
SELECT mood, mood > 'sad', mood::text AS label, min(mood) OVER () FROM @f ORDER BY mood, id
SELECT id FROM @f WHERE key = 'A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11' OR until > DATE '2026-01-01' OR until = '2025-01-01' OR code = 'US ' OR r = 0.1
SELECT label, y > 5, y = 'NaN', greatest(y, 2), max(y) OVER (), min(y) OVER () FROM @g ORDER BY y DESC NULLS LAST
SELECT a.id, b.label, b.weight FROM @f a LEFT JOIN @g b ON a.k = b.k AND b.weight > 0
SELECT k, id, label FROM @f FULL JOIN @g USING (k)
SELECT * FROM (SELECT k, id FROM @f) a NATURAL RIGHT JOIN (SELECT k, label FROM @g) b
SELECT a.id, b.id, c.label FROM @f a, @f b JOIN @g c ON c.k = b.k WHERE a.id < b.k
SELECT a.id, count(b.id), sum(b.price) FROM @f a LEFT JOIN @f b ON b.day < a.day GROUP BY a.id
SELECT a.id, t.n, t.word FROM @f a LEFT JOIN (SELECT k, count(*) AS n, 'x' AS word FROM @g GROUP BY k) t ON t.k = a.k
SELECT a.id, b.label FROM @f a JOIN @g b ON a.k IS NOT DISTINCT FROM b.k CROSS JOIN (SELECT 1) one
WITH totals (k, total) AS (SELECT k, sum(price) FROM @f GROUP BY k), best AS (SELECT max(total) AS total FROM totals) SELECT k, t.total / best.total FROM totals t, best
WITH a AS (SELECT id FROM @f) SELECT * FROM (WITH a AS (SELECT id * 10 AS id FROM a) SELECT * FROM a) b WHERE id IN (SELECT id * 20 FROM a)
SELECT id, (SELECT max(weight) FROM @g), (SELECT label FROM @g WHERE k = 77), EXISTS (SELECT FROM @g WHERE k = 9) FROM @f
SELECT id, (SELECT count(*) FROM @g b WHERE b.k = a.k), (SELECT coalesce(sum(weight), 0) + count(*) FROM @g b WHERE b.k = a.k AND label <> 'x') FROM @f a
SELECT id, (SELECT name FROM @f b WHERE b.id = a.id + 1) FROM @f a
SELECT id FROM @f a WHERE NOT EXISTS (SELECT 1 FROM @g b WHERE b.k = a.k)
SELECT id FROM @f a WHERE EXISTS (SELECT * FROM @f b WHERE b.day BETWEEN a.day - 7 AND a.day - 1) OR price > (SELECT avg(price) FROM @f b WHERE b.k = a.k)
SELECT k FROM @f UNION SELECT k FROM @g ORDER BY k DESC LIMIT 4
SELECT k, NULL AS w FROM @f UNION ALL SELECT 1.5, weight FROM @g UNION ALL (SELECT id, '7' FROM @f ORDER BY id LIMIT 1)
SELECT k FROM @f INTERSECT SELECT k FROM @g EXCEPT SELECT 2
SELECT v.a, v.b, count(id) FROM (VALUES (1, 'x'), (2.5, NULL)) AS v (a, b) LEFT JOIN @f ON k = a GROUP BY 1, 2
SELECT d::date, count(id) FROM generate_series(DATE '2025-01-01', DATE '2025-04-01', INTERVAL '1 month') d LEFT JOIN @f ON date_trunc('month', day) = d GROUP BY 1 ORDER BY 1
WITH days AS (SELECT generate_series((SELECT max(day) - 2 FROM @f), '2025-12-30', '1 day')::date AS d) SELECT d, n FROM days, generate_series(5, 1, -3) n
SELECT id, row_number() OVER w, rank() OVER (ORDER BY k), dense_rank() OVER (ORDER BY k DESC), percent_rank() OVER (ORDER BY k), cume_dist() OVER (ORDER BY k), ntile(3) OVER w, ntile(20) OVER w FROM @f WINDOW w AS (ORDER BY id)
SELECT id, lag(price) OVER w, lead(k, 2, -1) OVER w, lag(name, -1) OVER w, first_value(x) OVER (ORDER BY k DESC, id), last_value(day) OVER w, nth_value(k, 4) OVER w, lag(id) OVER (PARTITION BY k ORDER BY id) FROM @f WINDOW w AS (ORDER BY id)
SELECT id, sum(price) OVER (ORDER BY k), avg(price) OVER (w ROWS 2 PRECEDING), min(k) OVER (w ROWS BETWEEN 1 FOLLOWING AND 2 FOLLOWING), count(*) FILTER (WHERE ok) OVER (PARTITION BY code), last_value(id) OVER (w ROWS BETWEEN 2 PRECEDING AND 1 PRECEDING) FROM @f WINDOW w AS (ORDER BY id)
SELECT id, sum(id) OVER (ORDER BY k DESC RANGE BETWEEN 1 PRECEDING AND 1 FOLLOWING), count(*) OVER (ORDER BY day RANGE INTERVAL '60 days' PRECEDING), sum(id) OVER (ORDER BY k NULLS FIRST RANGE BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) FROM @f
SELECT k, sum(sum(price)) OVER (ORDER BY k), sum(price) / nullif(lag(sum(price)) OVER (ORDER BY k), 0) - 1 FROM @f GROUP BY k ORDER BY k LIMIT 3
SELECT id, CASE WHEN k = 0 THEN NULL ELSE price / k END, CASE k WHEN 1 THEN 'one' WHEN NULL THEN 'never' END, CASE WHEN ok THEN 1 ELSE 2.5 END, nullif(k, 1), greatest(k, price, NULL), least(day, at) FROM @f
SELECT id, ok IS TRUE, ok IS NOT FALSE, ok IS UNKNOWN, NOT ok, ok AND k > 0, ok OR k > 1, k NOT BETWEEN 0 AND 1, k IS DISTINCT FROM 1, doc IS NULL, ok::int, k::int::bool FROM @f
SELECT id, round(price), round(price, 1), round(price, -1), trunc(ratio, 2), ceil(price), floor(x), round(x), abs(k), sign(price), mod(price, 0.4), div(price, 3), -price, price * ratio, r * r, r + 1, price::real FROM @f
SELECT id, ln(x), log(2, price), sqrt(price), exp(k), power(price, 2), power(x, -0.5), cbrt(x), x::numeric, r::numeric, ratio::float8 FROM @f WHERE x > 0
SELECT id, (id / 2)::int, price::int, x::bigint, ' 12 '::int, id::text::numeric, price::text, x::text, ok::text, name::varchar(3), day::text, at::text, instant::text, day::text::date FROM @f
SELECT id, upper(name), lower(name), length(name), octet_length(name), left(name, 2), left(name, -2), right(name, 2), right(name, -2), reverse(name), md5(name), repeat(code, k), lpad(name, 8, 'é-'), rpad(name, k) FROM @f
SELECT id, substring(name FROM 2 FOR 3), substr(name, k), substr(name, k, 3), position('i' IN name), strpos(name, ''), trim(city), trim(LEADING 'a ' FROM city), rtrim(name, 'eh😀'), replace(city, 'a', 'é'), split_part(city, ',', 2), split_part(city, ',', -1), starts_with(name, 'Z') FROM @f
SELECT id, name || '-' || id, price || '', concat(name, k, ok, price), concat_ws('/', name, NULL, day), 'a\b' || E'\n' || $$'$$ FROM @f
SELECT id, name LIKE 'Z_rich', name ILIKE 'éc%', city LIKE '100\%\_%', city LIKE '%\\s%', city NOT LIKE '\a%', name LIKE city, name ~ '^[a-z]+$', name !~* 'APP|ZZ', regexp_replace(city, '[^a-z]+', '<', 'g'), regexp_replace(name, '(\d)(\d)', '\2\1') FROM @f
SELECT id, date_trunc('month', day), date_trunc('week', at), date_trunc('quarter', instant), date_trunc('year', instant), date_trunc('day', instant), date_trunc('hour', instant), date_trunc('second', at), date_trunc('day', instant, 'Asia/Tokyo') FROM @f
SELECT id, extract(year FROM day), extract(dow FROM day), extract(isodow FROM day), extract(week FROM day), extract(isoyear FROM day), extract(doy FROM at), extract(hour FROM instant), extract(second FROM at), extract(epoch FROM instant), extract(epoch FROM day), date_part('month', instant) FROM @f
SELECT id, day + 1, 1 + day, day - k, day - DATE '2025-01-01', day - '2025-01-01', day + INTERVAL '1 month', at - INTERVAL '1 year 2 days 03:00', instant + INTERVAL '1 day', instant + '24 hours', at + k * INTERVAL '90 min', day + INTERVAL '3' DAY, day + (k || ' days')::interval FROM @f
SELECT id, at - day, instant - at, extract(epoch FROM at - day), extract(day FROM at - day), at - day > INTERVAL '30 days', INTERVAL '14 months -1 day 1.5 s', extract(epoch FROM INTERVAL '14 months'), extract(year FROM age(at, day)), extract(month FROM age(at, day)) FROM @f
SELECT max(at - day), extract(epoch FROM avg(instant - at)) / 3600, extract(epoch FROM sum(at - day)) FROM @f
SELECT id, instant::date, instant::timestamp, at::timestamptz, day::timestamptz, date(at), instant AT TIME ZONE 'America/New_York', at AT TIME ZONE 'Europe/Berlin', at AT TIME ZONE 'UTC', make_date(2020 + id, id, 28), to_timestamp(id * 1e8 + 0.5), coalesce(day, '9999-12-31') FROM @f
SELECT id, to_char(day, 'YYYY-MM'), to_char(instant, 'Dy DD Mon YY HH24:MI:SS'), to_char(at, 'FMMonth, Day, IYYY"-W"IW "Q"Q HH12 AM') FROM @f
SELECT id, instant >= '2025-01-01', instant < '2025-03-30 01:00+00', at = '2025-06-10T03:15:00', day < at, day BETWEEN '2025-01-01' AND '2025-02-01', day IN ('2025-01-31', '2021-01-03'), day < current_date + 36500, instant < now() + INTERVAL '100 years' FROM @f
SELECT id, log(price), ln(price), log(k), price / 3, 1 / 3.0, 10.0 / 4, price / 7 * 7, (price / 3)::int, avg(price) OVER (), 1e10 / 3, 0.00001 / 7 FROM @f WHERE price > 0 AND k > 0
SELECT id, substring(name, 0, 3), substring(name, -1, 3), substring(name FOR 2), left(name, 0), right(name, 0), left(name, 99), right(name, -99), lpad(id::text, 3, '0'), lpad(name, 0), replace(name, '', 'x'), split_part(city, ' ', 9), trim(BOTH FROM city), btrim(city, 'ab'), char_length(code), code || '|' FROM @f
SELECT 1 + 2 * 3 ^ 2, -2 ^ 2, 2 ^ 3 ^ 2, 5 % -3, - - 4, -(5), 0 - 0, -0.0, 'a' || 1 + 2, NOT true = false, 1 < 2 IS TRUE FROM @f LIMIT 1
SELECT a.id, b.label FROM @f a LEFT JOIN @g b ON a.k = b.k OR a.id = b.k
SELECT a.id, b.label FROM @f a LEFT JOIN @g b ON a.x = b.y
SELECT * FROM (SELECT k, sum(id) s FROM @f GROUP BY ROLLUP (k)) t WHERE coalesce(k, 1) = 1
SELECT id, TIMESTAMP '1969-12-31 23:59:59.5'::date, extract(year FROM TIMESTAMP '1969-12-31 23:59:59.5'), TIMESTAMP '1969-12-31 23:59:59.5' + INTERVAL '1 month', TIMESTAMP '1969-12-31 23:59:59.5' + INTERVAL '1 day', DATE '1850-03-04', DATE '2400-02-29' + 1, extract(dow FROM DATE '2500-01-01'), date_trunc('month', DATE '9999-12-31')::date, day + INTERVAL '500 years', (day - INTERVAL '200 years')::date FROM @f
SELECT date_trunc('month', day) + INTERVAL '1 month - 1 day' FROM @f
SELECT 'a', count(*), id IN (SELECT k FROM @g) FROM @f JOIN @g ON f.k = g.k GROUP BY ROLLUP (1, 3)
SELECT sum(id) FROM @f WHERE nullif(price, -7.5) BETWEEN 0 AND length(name) * 9
SELECT lOg(100), lPad(name, 9), LENGTH(name) FROM (SELECT * FROM (SELECT * FROM @f) a) b WHERE k = 1
SELECT id, instant - 0 * INTERVAL '1 day', instant + (k - 1) * INTERVAL '1 month' FROM @f
SELECT id, bit_or(k) OVER (ORDER BY id DESC ROWS 1 PRECEDING), bit_or(k) FILTER (WHERE false) OVER () FROM @f
TABLE @g
