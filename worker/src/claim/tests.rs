use linkmill_engine::CreatedLink;
use linkmill_model::job::{Job, JobId, Mode, Task};
use linkmill_model::{
    Code, Draft, Key, KeyMaker, Link, LinkLabel, LongUrl, Origin, Problem, Secret, Time, WorkspaceName,
};

use super::judge::{Claim, Found, LONG_CHAIN, MAX_COLLISIONS, Verdict};

const THIS_JOB: JobId = JobId::from_bytes([1; 16]);
const EARLIER_JOB: JobId = JobId::from_bytes([2; 16]);

fn draft(url: &str) -> Draft {
    Draft { long_url: LongUrl::parse(url).unwrap(), ..Draft::default() }
}

fn wanted() -> Draft {
    draft("https://example.com/wanted")
}

fn with_custom_key(draft: Draft) -> Draft {
    Draft { key: Some(Key::parse("spring").unwrap()), ..draft }
}

fn imported(draft: Draft) -> Draft {
    Draft { imported: Some(Box::default()), ..draft }
}

fn claim(draft: Draft, refusal: Option<Problem>) -> Claim {
    let keys = KeyMaker::new(Secret::new(&"s".repeat(32)).unwrap(), KeyMaker::DEFAULT_LENGTH);
    let task = Task::Rows { mode: Mode::Create, columns: Vec::new() };
    let job = Job::new(THIS_JOB, WorkspaceName::DEFAULT, task, 1, 1, Time::default());
    Claim::new(&keys, &job, Origin { job: THIS_JOB, row: 1 }, draft, 7, refusal)
}

fn made_by(job: JobId, draft: Draft) -> Box<Link> {
    Box::new(Link::new(draft, WorkspaceName::DEFAULT, Origin { job, row: 1 }, 3, Time::default()))
}

fn other_link() -> Option<Box<Link>> {
    Some(made_by(EARLIER_JOB, draft("https://example.com/other")))
}

fn given(claim: &Claim, link: Box<Link>, is_imported: bool) -> Option<Verdict> {
    Some(Verdict::Existing(Found { id: claim.id.clone(), link, warning: None, is_imported }))
}

fn code_of(verdict: Option<Verdict>) -> Option<Code> {
    if let Some(Verdict::Failed(problem)) = verdict { Some(problem.code) } else { None }
}

#[test]
fn a_free_key_makes_the_link() {
    let mut claim = claim(wanted(), None);
    let created = CreatedLink::new(claim.id.clone(), &claim.wanted);
    assert_eq!(claim.judge(None), Some(Verdict::Created(created)));
}

#[test]
fn a_replay_knows_its_own_link_even_if_that_was_deleted_or_the_row_is_refused_now() {
    let mut claim = claim(wanted(), Some(Code::UrlBlocked.because("blocked since")));
    let own = made_by(THIS_JOB, wanted()).deleted();
    assert!(matches!(claim.judge(Some(Box::new(own))), Some(Verdict::Created(_))));
}

#[test]
fn a_refused_row_gets_neither_a_free_key_nor_an_existing_link_but_looks_past_other_links() {
    let refused = || claim(wanted(), Some(Code::UrlBlocked.because("blocked since")));
    assert_eq!(code_of(refused().judge(None)), Some(Code::UrlBlocked));
    assert_eq!(code_of(refused().judge(Some(made_by(EARLIER_JOB, wanted())))), Some(Code::UrlBlocked));
    assert_eq!(refused().judge(other_link()), None);
}

#[test]
fn the_same_input_shares_a_link() {
    let (mut claim, earlier) = (claim(wanted(), None), made_by(EARLIER_JOB, wanted()));
    assert_eq!(claim.judge(Some(earlier.clone())), given(&claim, earlier, false));
}

#[test]
fn a_row_does_not_take_its_own_link_of_another_label_for_this_one() {
    let labelled = |label| Draft { label: LinkLabel::parse(label).ok(), ..wanted() };
    assert_eq!(claim(labelled("hero"), None).judge(Some(made_by(THIS_JOB, labelled("footer")))), None);
}

#[test]
fn a_link_that_cannot_be_shared_moves_the_claim_to_a_new_key() {
    let same = made_by(EARLIER_JOB, wanted());
    let for_someone = made_by(EARLIER_JOB, Draft { reference: Some("ann".into()), ..wanted() });
    let edited = Box::new(Link { shareable: false, ..(*same).clone() });
    for in_the_way in [other_link().unwrap(), for_someone, edited, Box::new(same.deleted())] {
        let mut claim = claim(wanted(), None);
        let first = claim.id.clone();
        assert_eq!(claim.judge(Some(in_the_way)), None);
        assert_ne!(claim.id, first);
    }
}

#[test]
fn a_custom_key_that_is_taken_fails() {
    assert_eq!(code_of(claim(with_custom_key(wanted()), None).judge(other_link())), Some(Code::KeyTaken));
}

#[test]
fn an_import_knows_its_link_by_key_and_destination_but_not_in_another_workspace() {
    let import = || claim(imported(with_custom_key(wanted())), None);
    let edited = Link { shareable: false, ..*made_by(EARLIER_JOB, wanted()) };
    assert_eq!(
        import().judge(Some(Box::new(edited.clone()))),
        given(&import(), Box::new(edited.clone()), true)
    );

    let mut foreign = edited;
    foreign.group.workspace = WorkspaceName::parse("other").unwrap();
    assert_eq!(code_of(import().judge(Some(Box::new(foreign)))), Some(Code::KeyTaken));
    assert_eq!(code_of(import().judge(other_link())), Some(Code::KeyTaken));
}

#[test]
fn a_chain_gives_up_after_too_many_collisions() {
    let mut claim = claim(wanted(), None);
    for _ in 1..MAX_COLLISIONS {
        assert_eq!(claim.judge(other_link()), None);
    }
    assert_eq!(code_of(claim.judge(other_link())), Some(Code::KeyspaceFull));
}

#[test]
fn a_long_chain_asks_for_its_hint_once_and_skips_to_the_key_that_walking_would_reach() {
    let (mut walking, mut skipping) = (claim(wanted(), None), claim(wanted(), None));
    let mut asked_after = Vec::new();
    for collisions in 1..=30 {
        walking.judge(other_link());
        asked_after.extend(walking.chain_that_needs_hint().map(|_| collisions));
    }
    assert_eq!(asked_after, [LONG_CHAIN]);

    assert_eq!(skipping.hint_to_keep(), None);
    let (_, hint) = walking.hint_to_keep().unwrap();
    skipping.skip_to(hint);
    assert_eq!(skipping.id, walking.id);
}

#[test]
fn a_rude_key_stays_with_the_link_that_has_it_and_is_otherwise_passed_over() {
    let mut drafts = (0..100_000).map(|number| draft(&format!("https://example.com/{number}")));
    let wanted = drafts.find(|draft| claim(draft.clone(), None).has_rude_key()).unwrap();
    let (mut claim, stored) = (claim(wanted.clone(), None), made_by(EARLIER_JOB, wanted));
    assert_eq!(claim.judge(Some(stored.clone())), given(&claim, stored, false));
    assert_eq!((claim.judge(None), claim.has_rude_key()), (None, false));
}
