CREATE SCHEMA ssg;
COMMENT ON SCHEMA ssg IS 'ssgdb''s stable views and functions. Times are seconds from a video''s first frame.';

CREATE VIEW ssg.videos AS
SELECT v.id, v.name,
       (SELECT f.shown FROM ssgdb.files f WHERE f.digest = v.digest ORDER BY f.seen_at DESC, f.path LIMIT 1) AS path,
       v.shot_count AS shots, v.duration AS duration_s, v.width, v.height, v.fps, v.codec,
       v.digest AS sha256, v.added_at
FROM ssgdb.videos v
WHERE v.first_shot IS NOT NULL;
COMMENT ON VIEW ssg.videos IS 'One row per video. A video is its content, wherever its file lies.';
COMMENT ON COLUMN ssg.videos.id IS 'Never reused.';
COMMENT ON COLUMN ssg.videos.name IS 'The file''s stem, made distinct. Never changes.';
COMMENT ON COLUMN ssg.videos.path IS 'Where the file was last found; null if it has none.';
COMMENT ON COLUMN ssg.videos.shots IS 'How many shots it has.';
COMMENT ON COLUMN ssg.videos.duration_s IS 'Length in seconds.';
COMMENT ON COLUMN ssg.videos.width IS 'Width in pixels, as a player shows it.';
COMMENT ON COLUMN ssg.videos.height IS 'Height in pixels, as a player shows it.';
COMMENT ON COLUMN ssg.videos.fps IS 'Frames a second, on average.';
COMMENT ON COLUMN ssg.videos.codec IS 'The video stream''s codec.';
COMMENT ON COLUMN ssg.videos.sha256 IS 'SHA-256 of the file; null if only a shot list is known.';
COMMENT ON COLUMN ssg.videos.added_at IS 'When it was first seen.';

CREATE VIEW ssg.shots AS
SELECT id, name, video_id, number, start_s, end_s, transition, blank FROM ssgdb.shots;
COMMENT ON VIEW ssg.shots IS 'One row per shot.';
COMMENT ON COLUMN ssg.shots.id IS 'Never reused. Consecutive, in order of time, within a video.';
COMMENT ON COLUMN ssg.shots.name IS 'VIDEO:NUMBER, unless a shot list gave another.';
COMMENT ON COLUMN ssg.shots.video_id IS 'ssg.videos.id.';
COMMENT ON COLUMN ssg.shots.number IS 'Its number within the video, from 1.';
COMMENT ON COLUMN ssg.shots.start_s IS 'Start, in seconds.';
COMMENT ON COLUMN ssg.shots.end_s IS 'End, in seconds.';
COMMENT ON COLUMN ssg.shots.transition IS 'How it begins: first, cut or gradual.';
COMMENT ON COLUMN ssg.shots.blank IS 'True if its keyframes show nothing. Such shots have no visual edges.';

CREATE VIEW ssg.graphs AS
SELECT id, name, builder, scope, parameters FROM ssgdb.graphs;
COMMENT ON VIEW ssg.graphs IS 'One row per similarity graph.';
COMMENT ON COLUMN ssg.graphs.id IS 'Never reused.';
COMMENT ON COLUMN ssg.graphs.name IS 'As in ssg.edges.graph.';
COMMENT ON COLUMN ssg.graphs.builder IS 'The builder that makes its edges; null if they were imported.';
COMMENT ON COLUMN ssg.graphs.scope IS 'video (edges stay inside a video) or collection.';
COMMENT ON COLUMN ssg.graphs.parameters IS 'The parameters set to other than the builder''s defaults.';

-- unnest belongs in FROM: in the select list, it keeps the planner from pushing joins down to the rows.
CREATE VIEW ssg.edges AS
SELECT g.name AS graph, e.src, u.dst, u.weight, e.across
FROM ssgdb.edges e JOIN ssgdb.graphs g ON g.id = e.graph_id, unnest(e.dst, e.weight) AS u(dst, weight);
COMMENT ON VIEW ssg.edges IS
    'One row per edge: dst is a neighbour of src. Filters on graph and src are fast; for dst use ssg.in_neighbours.';
COMMENT ON COLUMN ssg.edges.graph IS 'ssg.graphs.name.';
COMMENT ON COLUMN ssg.edges.src IS 'ssg.shots.id of the shot that score flows from.';
COMMENT ON COLUMN ssg.edges.dst IS 'ssg.shots.id of the shot that score flows to.';
COMMENT ON COLUMN ssg.edges.weight IS 'Above 0 and at most 1; 0.5 is plainly the same view or subject.';
COMMENT ON COLUMN ssg.edges.across IS 'True if the two shots lie in different videos.';

CREATE VIEW ssg.speech AS
SELECT shot_id AS shot, array_to_string(words, ' ') AS text, words, starts AS starts_s, ends AS ends_s
FROM ssgdb.speech;
COMMENT ON VIEW ssg.speech IS 'One row per shot in which something is said.';
COMMENT ON COLUMN ssg.speech.shot IS 'ssg.shots.id.';
COMMENT ON COLUMN ssg.speech.text IS 'What is said, from an imported transcript, subtitles or speech recognition.';
COMMENT ON COLUMN ssg.speech.words IS 'The same, word by word.';
COMMENT ON COLUMN ssg.speech.starts_s IS 'When each word starts.';
COMMENT ON COLUMN ssg.speech.ends_s IS 'When each word ends.';

-- Values made by an outdated version of their step stay in the table until they are replaced, unseen.
CREATE VIEW ssgdb.current_values AS
SELECT f.name, f.kind, f.per, x.shot_id, x.keyframe, x.vector, x.terms, x.counts
FROM ssgdb.feature_values x
JOIN ssgdb.features f ON f.id = x.feature_id
JOIN ssgdb.shots s ON s.id = x.shot_id
WHERE (s.video_id, f.step) IN (
    SELECT w.video_id, w.step FROM ssgdb.work w JOIN ssgdb.steps p ON (p.name, p.fingerprint) = (w.step, w.fingerprint)
);

CREATE VIEW ssg.concepts AS
SELECT x.shot_id AS shot, u.concept, u.weight, nullif(substr(x.name, 10), '') AS source
FROM ssgdb.current_values x, unnest(x.terms, x.counts) AS u(concept, weight)
WHERE x.name = 'concepts' OR x.name LIKE 'concepts.%';
COMMENT ON VIEW ssg.concepts IS 'One row per shot and concept seen in it.';
COMMENT ON COLUMN ssg.concepts.shot IS 'ssg.shots.id.';
COMMENT ON COLUMN ssg.concepts.concept IS 'The concept''s name.';
COMMENT ON COLUMN ssg.concepts.weight IS 'How strongly it was seen; comparable within one source.';
COMMENT ON COLUMN ssg.concepts.source IS 'The name given to `ssgdb import concepts`; null for ssgdb''s own, model-labelled.';

CREATE VIEW ssg.features AS
SELECT name AS feature, shot_id AS shot, CASE per WHEN 'keyframe' THEN keyframe END AS keyframe, vector
FROM ssgdb.current_values
WHERE kind = 'dense';
COMMENT ON VIEW ssg.features IS 'One row per dense feature and shot, or keyframe.';
COMMENT ON COLUMN ssg.features.feature IS 'The feature''s name.';
COMMENT ON COLUMN ssg.features.shot IS 'ssg.shots.id.';
COMMENT ON COLUMN ssg.features.keyframe IS 'The keyframe''s number in the shot, from 0; null for a feature of the whole shot.';
COMMENT ON COLUMN ssg.features.vector IS 'A pgvector halfvec. Compare only vectors of one feature.';

-- The ids of the named graph, or of all graphs for null.
CREATE FUNCTION ssgdb.graph_ids(graph text) RETURNS smallint[]
LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
DECLARE
    ids smallint[] := ARRAY(SELECT g.id FROM ssgdb.graphs g WHERE graph IS NULL OR g.name = graph);
BEGIN
    IF graph IS NOT NULL AND ids = '{}' THEN
        RAISE 'no graph is named %', quote_literal(graph)
            USING HINT = 'See ssg.graphs.', ERRCODE = 'invalid_parameter_value';
    END IF;
    RETURN ids;
END $$;

CREATE FUNCTION ssg.neighbours(shot bigint, graph text DEFAULT NULL)
RETURNS TABLE (graph text, src integer, dst integer, weight real)
LANGUAGE sql STABLE PARALLEL SAFE ROWS 50 SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off AS $$
    SELECT g.name, e.src, u.dst, u.weight
    FROM unnest(ssgdb.graph_ids($2)) AS wanted(id)
    JOIN ssgdb.graphs g USING (id)
    JOIN ssgdb.edges e ON e.graph_id = g.id AND e.src = $1,
    unnest(e.dst, e.weight) AS u(dst, weight)
    ORDER BY g.name, u.weight DESC, u.dst
$$;
COMMENT ON FUNCTION ssg.neighbours IS 'The edges out of a shot, heaviest first, in one graph or in all.';

-- Edges from the shot's own video are in one short range of rows; those from others come from the GIN index.
CREATE FUNCTION ssg.in_neighbours(shot bigint, graph text DEFAULT NULL)
RETURNS TABLE (graph text, src integer, dst integer, weight real)
LANGUAGE sql STABLE PARALLEL SAFE ROWS 50 SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off AS $$
    SELECT g.name, e.src, s.id, e.weight
    FROM ssgdb.shots s
    JOIN ssgdb.videos v ON v.id = s.video_id,
    unnest(ssgdb.graph_ids($2)) AS wanted(id)
    JOIN ssgdb.graphs g USING (id),
    LATERAL (
        SELECT i.src, i.weight[array_position(i.dst, s.id)]
        FROM ssgdb.edges i
        WHERE i.graph_id = g.id AND i.src >= v.first_shot AND i.src < v.first_shot + v.shot_count
          AND NOT i.across AND array_position(i.dst, s.id) IS NOT NULL
        UNION ALL
        SELECT a.src, a.weight[array_position(a.dst, s.id)]
        FROM ssgdb.edges a
        WHERE g.scope = 'collection' AND a.across AND a.dst @> ARRAY[s.id] AND a.graph_id + 0 = g.id
    ) e
    WHERE s.id = $1
    ORDER BY g.name, e.weight DESC, e.src
$$;
COMMENT ON FUNCTION ssg.in_neighbours IS 'The edges into a shot, heaviest first, in one graph or in all.';
