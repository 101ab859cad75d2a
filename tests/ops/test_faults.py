from tests.ops import faults


def test_an_ingest_killed_at_random_moments_resumes_and_leaves_no_process(rig):
    faults.ingest_killed(rig, kills=2)


def test_ctrl_c_stops_an_ingest_and_the_next_resumes(rig):
    faults.interrupted(rig)


def test_postgres_killed_in_a_write_loses_nothing_that_was_finished(rig):
    faults.postgres_killed(rig)


def test_a_full_disk_is_reported_and_recovered_from(rig):
    faults.disk_full(rig)


def test_deleted_and_truncated_caches_are_made_again(rig):
    faults.caches_damaged(rig, rounds=4)


def test_a_cache_left_stale_by_another_machine_never_answers(rig):
    faults.caches_stale(rig)


def test_two_ingests_of_one_folder_agree_while_searches_go_on(rig):
    faults.two_ingests_and_searches(rig)


def test_a_removal_during_a_build_leaves_no_trace(rig):
    faults.removal_during_build(rig)


def test_the_jobs_of_a_killed_and_a_frozen_worker_are_done_by_others(rig, external):
    faults.workers_killed_and_frozen(rig, external)


def test_plugins_that_raise_crash_or_hang_fail_alone(rig):
    faults.plugins_fail(rig)
