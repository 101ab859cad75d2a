-- procrastinate's functions name its tables without their schema.
DO $$
DECLARE
    routine regprocedure;
BEGIN
    FOR routine IN SELECT oid FROM pg_proc WHERE pronamespace = 'ssg_queue'::regnamespace LOOP
        EXECUTE format('ALTER FUNCTION %s SET search_path = ssg_queue, pg_temp', routine);
    END LOOP;
END $$;

-- `session` is the application name of all the worker's connections. It is given up on after `patience`
-- without a heartbeat.
CREATE TABLE ssg_queue.workers (
    id bigint PRIMARY KEY REFERENCES ssg_queue.procrastinate_workers ON DELETE CASCADE,
    name text NOT NULL,
    session text NOT NULL,
    patience interval NOT NULL
);

-- After the server has been down, every worker gets its time anew.
CREATE VIEW ssg_queue.heartbeats AS
SELECT w.*, now() - p.last_heartbeat AS silence,
       now() - greatest(p.last_heartbeat, pg_postmaster_start_time()) > w.patience AS stalled
FROM ssg_queue.workers w JOIN ssg_queue.procrastinate_workers p USING (id);

-- Jobs that a worker can't do, and leaves to others.
CREATE TABLE ssg_queue.declines (
    job_id bigint REFERENCES ssg_queue.procrastinate_jobs ON DELETE CASCADE,
    worker_id bigint REFERENCES ssg_queue.workers ON DELETE CASCADE,
    why text NOT NULL,
    declined_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (job_id, worker_id)
);
