use super::*;
use crate::Code;

const NOW: Time = Time::from_seconds(1);

fn job_of(chunks: u32) -> Job {
    let task = Task::Rows { mode: Mode::Create, columns: Vec::new() };
    Job::new(crate::samples::JOB, WorkspaceName::DEFAULT, task, chunks, chunks, NOW)
}

fn failed(code: Code) -> [Outcome; 1] {
    [Outcome::Failed(code.because("no"))]
}

#[test]
fn a_chunk_is_counted_once() {
    let mut job = job_of(2);
    assert_eq!([job.start(1, NOW), job.start(1, NOW)], [Some(1), Some(2)]);
    assert!(job.finish(1, &failed(Code::UrlInvalid), NOW));
    assert!(!job.finish(1, &failed(Code::UrlInvalid), NOW));
    assert_eq!((job.start(1, NOW), job.counts.failed, job.status), (None, 1, JobStatus::Running));
}

#[test]
fn a_cancel_waits_for_started_chunks_and_stops_the_others() {
    let mut job = job_of(3);
    job.start(0, NOW);
    job.cancel(NOW);
    assert_eq!((job.status, job.start(1, NOW), job.start(0, NOW)), (JobStatus::Running, None, Some(2)));
    job.finish(0, &failed(Code::UrlInvalid), NOW);
    assert_eq!((job.status, job.counts.canceled), (JobStatus::Canceled, 2));
}

#[test]
fn a_released_start_is_not_counted_but_the_next_is_still_a_repeat() {
    let mut job = job_of(1);
    for expected_starts in [1, 2, 2, 2] {
        assert_eq!(job.start(0, NOW), Some(expected_starts));
        job.release(0);
    }
}

#[test]
fn an_end_is_final() {
    let mut job = job_of(1);
    job.start(0, NOW);
    job.finish(0, &failed(Code::UrlInvalid), NOW);
    let ended = job.clone();
    job.cancel(Time::from_seconds(2));
    job.fail(Time::from_seconds(2));
    assert_eq!((job.status, &job), (JobStatus::Completed, &ended));
}

#[test]
fn a_job_fails_only_if_no_chunk_could_be_processed() {
    for (second, status) in [(Code::ChunkFailed, JobStatus::Failed), (Code::UrlInvalid, JobStatus::Completed)]
    {
        let mut job = job_of(2);
        for (chunk, code) in [(0, Code::ChunkFailed), (1, second)] {
            job.start(chunk, NOW);
            job.finish(chunk, &failed(code), NOW);
        }
        assert_eq!(job.status, status);
    }
}

#[test]
fn a_chunk_set_joins_its_ranges() {
    let mut set = ChunkSet::default();
    [4, 0, 2, 1, 1].into_iter().for_each(|chunk| set.insert(chunk));
    assert_eq!((0..6).filter(|&chunk| set.contains(chunk)).collect::<Vec<_>>(), [0, 1, 2, 4]);
    set.insert(3);
    assert_eq!((set.len(), format!("{set:?}")), (5, "ChunkSet([0..5])".to_owned()));
}
