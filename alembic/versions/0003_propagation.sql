-- The twins of ssgdb/propagation, whose modules give the equations and their reasons.
-- OFFSET 0 keeps each lateral look-up an index probe, so that the cost follows the candidates alone.

CREATE FUNCTION ssgdb.refuse(problem text) RETURNS integer
LANGUAGE plpgsql AS $$
BEGIN
    RAISE '%', problem USING ERRCODE = 'invalid_parameter_value';
END $$;

CREATE FUNCTION ssgdb.shown(value anyelement) RETURNS text
LANGUAGE sql STABLE AS $$ SELECT coalesce(value::text, 'null') $$;

-- A run's shots, each once with its best score. A run that can't be propagated is refused.
CREATE FUNCTION ssgdb.candidates(shots bigint[], scores float8[])
RETURNS TABLE (shot integer, score float8, video integer)
LANGUAGE plpgsql STABLE ROWS 1000 AS $$
BEGIN
    IF coalesce(cardinality(shots), 0) <> coalesce(cardinality(scores), 0) THEN
        PERFORM ssgdb.refuse(format('there are %s shots and %s scores; give one score for each shot',
                                    coalesce(cardinality(shots), 0), coalesce(cardinality(scores), 0)));
    END IF;
    PERFORM ssgdb.refuse(format('a score of %s can''t be propagated; scores must be finite, within ±1e+100',
                                ssgdb.shown(bad)))
    FROM unnest(scores) AS bad WHERE bad IS NULL OR abs(bad) > 1e100;
    RETURN QUERY
    SELECT coalesce(s.id, ssgdb.refuse(format('no shot has the id %s; see ssg.shots', ssgdb.shown(run.id)))),
           run.best, s.video_id
    FROM (SELECT u.id, max(u.given) AS best FROM unnest(shots, scores) AS u(id, given) GROUP BY u.id) run
    LEFT JOIN LATERAL (SELECT id, video_id FROM ssgdb.shots WHERE id = run.id OFFSET 0) s ON true;
END $$;

CREATE FUNCTION ssg.propagate(
    shots bigint[], scores float8[], graph text, gamma float8 DEFAULT 0.5, omega float8 DEFAULT 0.5
) RETURNS TABLE (shot bigint, score float8)
LANGUAGE plpgsql STABLE ROWS 10000 SECURITY DEFINER
SET search_path = pg_catalog, pg_temp SET jit = off
SET work_mem = '64MB' SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    chosen smallint := (ssgdb.graph_ids(coalesce(graph, '')))[1];
    stays_inside boolean := (SELECT scope = 'video' FROM ssgdb.graphs WHERE id = chosen);
    least_weight real;
BEGIN
    IF (gamma >= 0 AND gamma < 'Infinity') IS NOT TRUE THEN
        PERFORM ssgdb.refuse(format('gamma is %s; it must be a finite number, 0 or more', ssgdb.shown(gamma)));
    ELSIF (omega BETWEEN 0 AND 1) IS NOT TRUE THEN
        PERFORM ssgdb.refuse(format('omega is %s; it must lie between 0 and 1', ssgdb.shown(omega)));
    ELSIF 0 > ANY(scores) THEN
        PERFORM ssgdb.refuse('the paper''s formula needs scores of 0 or more; shift the scores, '
                             'or use ssg.propagate_auto, which takes any');
    END IF;
    -- Weights are stored in single precision, where 0.7 is less than the double 0.7.
    least_weight := greatest(omega, 1e-45);

    -- Summing video by video keeps each hash table small, which halves the time.
    RETURN QUERY
    SELECT summed.id::bigint, summed.total
    FROM (
        SELECT array_agg(c.shot) AS ids, array_agg(c.score) AS given
        FROM ssgdb.candidates(shots, scores) c
        GROUP BY CASE WHEN stays_inside THEN c.video END
    ) part,
    LATERAL (
        SELECT flow.id, sum(flow.amount) AS total
        FROM (
            SELECT unnest(part.ids) AS id, unnest(part.given) AS amount
            UNION ALL
            SELECT e.dst, e.amount * e.weight
            FROM (
                SELECT source.amount, unnest(e.dst) AS dst, unnest(e.weight) AS weight
                FROM (SELECT unnest(part.ids) AS id, gamma * unnest(part.given) AS amount) source,
                LATERAL (SELECT * FROM ssgdb.edges WHERE graph_id = chosen AND src = source.id OFFSET 0) e
                WHERE source.amount > 0 AND e.weight[1] >= least_weight
            ) e
            WHERE e.weight >= least_weight
        ) flow
        GROUP BY flow.id
    ) summed;
END $$;
COMMENT ON FUNCTION ssg.propagate IS
    'The formula of Barrios and Saavedra: a shot gains gamma * score * weight from each edge into it that weighs omega '
    'or more. Scores must be 0 or more; a shot listed twice counts once, with its best. Returns the given shots and '
    'those that gained, in no order.';

-- Each candidate's level and strength, and the run's doubt.
CREATE FUNCTION ssgdb.calibrated(shots bigint[], scores float8[])
RETURNS TABLE (shot integer, level float8, strength float8, doubt float8)
LANGUAGE sql STABLE AS $$
    WITH ranked AS MATERIALIZED (
        SELECT shot, score, count(*) OVER best AS rank, row_number() OVER best AS place,
               first_value(score) OVER best AS top
        FROM ssgdb.candidates(shots, scores)
        WINDOW best AS (ORDER BY score DESC)
    ), scale AS (
        SELECT ln(least(count(*), 100)::float8) / ln(100::float8) AS length,
               coalesce(nullif(max(top) - least(
                   min(score) FILTER (WHERE place <= 100), max(score) FILTER (WHERE score < top)
               ), 0), 1) AS span
        FROM ranked HAVING count(*) > 0
    ), heights AS MATERIALIZED (
        SELECT shot, rank, place, length, 2 - least(top - score + span, 3 * span) / span AS height
        FROM ranked, scale
    )
    SELECT shot, level, greatest(level - 0.2, 0) / 0.8,
           length * length * (SELECT least(9 * avg(height * height), 1) FROM heights WHERE place <= 100)
    FROM heights,
    LATERAL (SELECT 1 - (2 * length * (1 - height) + ln(rank::float8) / ln(100::float8)) / 3 AS level OFFSET 0) l
$$;

CREATE FUNCTION ssg.propagate_auto(shots bigint[], scores float8[])
RETURNS TABLE (shot bigint, score float8)
LANGUAGE plpgsql STABLE ROWS 10000 SECURITY DEFINER
SET search_path = pg_catalog, pg_temp SET jit = off
SET work_mem = '64MB' SET plan_cache_mode = force_generic_plan AS $$
#variable_conflict use_column
DECLARE
    total float8 := (SELECT greatest(sum(shot_count), 1) FROM ssgdb.videos);
BEGIN
    RETURN QUERY
    WITH given AS MATERIALIZED (
        SELECT * FROM ssgdb.calibrated(shots, scores)
    ), pool AS MATERIALIZED (
        SELECT shot, strength FROM given WHERE level > 1e-9
    ), seeds AS MATERIALIZED (
        SELECT * FROM pool WHERE strength > 0
    ), hops AS MATERIALIZED (
        SELECT g.id AS graph, pool.shot AS src, pool.strength, hop.dst, hop.share
        FROM ssgdb.graphs g, pool,
        LATERAL (
            SELECT dst, share / (sum(share) OVER () + home) AS share
            FROM (
                SELECT unnest(e.dst[:5]) AS dst,
                       unnest(e.weight[:5])::float8 / array_position(e.weight, unnest(e.weight[:5])) AS share,
                       CASE WHEN (SELECT reached FROM ssgdb.spread WHERE src = e.src AND graph_id = e.graph_id)
                            THEN 16 ELSE 0 END AS home
                FROM ssgdb.edges e WHERE e.graph_id = g.id AND e.src = pool.shot AND e.across
            ) listed
        ) hop
        WHERE g.scope = 'collection'
    ), arrivals AS MATERIALIZED (
        -- A seed's own strength comes in as one more row for each graph, which spares a join.
        SELECT graph, shot, sum(gives) AS gives, sum(takes) AS takes, sum(x) AS x,
               sum(gives / apart) AS near, sum(gives) FILTER (WHERE apart IS NOT NULL) AS inside
        FROM (
            SELECT graph_id AS graph, dst AS shot, strength * weight AS gives, 0::float8 AS takes,
                   0::float8 AS x, abs(src - dst) AS apart
            FROM (
                SELECT s.graph_id, s.src, strength, unnest(s.dst) AS dst, unnest(s.weight) AS weight
                FROM seeds, LATERAL (SELECT * FROM ssgdb.spread WHERE src = seeds.shot OFFSET 0) s
            ) inside
            UNION ALL
            SELECT graph, dst, share * strength ^ 3, 0, 0, NULL FROM hops WHERE strength > 0
            UNION ALL
            SELECT graph, src, 0, 8 * share * seeds.strength ^ 3, 0, NULL FROM hops JOIN seeds ON seeds.shot = dst
            UNION ALL
            SELECT g.id, shot, 0, 0, strength, NULL FROM seeds, ssgdb.graphs g
        ) flows
        GROUP BY graph, shot
    ), fits AS (
        SELECT graph, fit,
               greatest(fit - 2 / sqrt(total), 0) + 2::float8 / 3 * least(nearness, 0.25) + 0.01 AS credit
        FROM (
            SELECT graph, coalesce(sum(near) / sum(inside), 0) AS nearness,
                   greatest(sum(gives * x) - sum(gives) * sum(x) / total, 0) / sqrt(greatest(
                       (sum(gives * gives) - sum(gives) ^ 2 / total) * (sum(x * x) - sum(x) ^ 2 / total), 1e-6
                   )) AS fit
            FROM arrivals GROUP BY graph HAVING sum(gives) + sum(takes) > 0
        ) measured
    ), weights AS MATERIALIZED (
        SELECT graph, fit, weight / sum(weight) OVER () AS weight
        FROM (SELECT graph, fit, least(2 * credit / max(credit) OVER (), 1) ^ 3 AS weight FROM fits) raw
    ), query AS MATERIALIZED (
        SELECT 5.3 * max(doubt) * sqrt(coalesce((SELECT sum(weight * fit) FROM weights), 0) + 1e-4) + 0.02 AS gain,
               least(min(level), 0) AS lowest
        FROM given
    )
    SELECT parts.shot::bigint, coalesce(max(own), (SELECT lowest FROM query)) + (SELECT gain FROM query) * sum(support)
    FROM (
        SELECT shot, level + greatest(level, 0) ^ 4 / 2 AS own, sqrt(strength / 4) AS support FROM given
        UNION ALL
        SELECT shot, NULL, weight * (sqrt(gives + takes + x / 4) - sqrt(x / 4))
        FROM arrivals JOIN weights USING (graph)
    ) parts
    GROUP BY parts.shot;
END $$;
COMMENT ON FUNCTION ssg.propagate_auto IS
    'Propagates over all graphs, each weighted by how well it fits these scores, which may be on any scale. A shot '
    'listed twice counts once, with its best. Returns the given shots and those that they reach, in no order, with '
    'scores on a scale of their own.';
