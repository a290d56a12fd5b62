//! Records with every field of their first version set, and every variant that is stored by its position.

use linkmill_model::clicks::{Agent, Click, ClickKind, Clicks, Country, Device};
use linkmill_model::dates::{DateOrder, DateStyle};
use linkmill_model::job::{Job, JobId, Manifest, Mode, Outcome, Task};
use linkmill_model::rows::{Field, Layout, RowFacts, Rows};
use linkmill_model::rules::{DeviceRule, Rule};
use linkmill_model::team::{Access, ApiKey, Workspace};
use linkmill_model::webhook::*;
use linkmill_model::*;

pub const NOW: Time = Time::from_millis(1_800_000_000_123);
pub const LATER: Time = Time::from_seconds(2_208_988_800);
pub const JOB: JobId = JobId::from_bytes(*b"0123456789abcdef");
const HOOK: &str = "https://crm.example/hook";

pub fn workspace() -> WorkspaceName {
    WorkspaceName::parse("sales").unwrap()
}

pub fn group() -> LinkGroup {
    LinkGroup { workspace: workspace(), campaign: CampaignName::parse("spring").ok() }
}

pub fn link_id() -> LinkId {
    LinkId { domain: Domain::parse("go.example").unwrap(), key: Key::parse("sale/🍋").unwrap() }
}

/// As this version of a job, a chunk, its results or an event holds it.
pub fn problem(version: u8) -> Problem {
    let problem = Code::UrlInvalid.because("no");
    if version >= 2 { problem.with_field("longUrl") } else { problem }
}

pub fn outcomes(problem: Problem) -> Vec<Outcome> {
    let with_links =
        [Outcome::Created, Outcome::Existing, Outcome::Updated].map(|outcome| outcome(link_id()));
    with_links.into_iter().chain([Outcome::Failed(problem), Outcome::Canceled]).collect()
}

pub fn draft() -> Draft {
    let url = |path| LongUrl::parse(&format!("https://example.com/{path}")).unwrap();
    let rule = |device| Rule {
        device: Some(device),
        country: Country::parse(b"DE"),
        language: Some("de".into()),
        variants: vec![(url("r"), 2)],
        name: None,
        side_names: Vec::new(),
    };
    let settings = Settings {
        expires_at: Some(LATER),
        not_before: Some(NOW),
        max_clicks: Some(3),
        forward_query: true,
        redirect_status: Some(301),
        cache_seconds: 60,
        fallback_url: Some(url("f")),
        utm: [UtmField::Source, UtmField::Medium, UtmField::Campaign, UtmField::Term, UtmField::Content]
            .map(|field| (field, field.name().to_owned()))
            .into(),
        rules: [
            DeviceRule::Mobile,
            DeviceRule::Tablet,
            DeviceRule::Desktop,
            DeviceRule::Ios,
            DeviceRule::Android,
        ]
        .map(rule)
        .into(),
        confirm: false,
    };
    Draft {
        long_url: url("a"),
        domain: link_id().domain,
        key: Some(link_id().key),
        campaign: group().campaign,
        reference: Some("c-17".into()),
        unique: true,
        title: Some("Title".into()),
        tags: vec!["tag".into()],
        settings,
        password_hash: Some("$argon2id$".into()),
        imported: Some(Box::new(Imported {
            former_host: Domain::parse("old.example").ok(),
            created_at: Some(NOW),
            paused: true,
            clicks: 41,
            spent: 1,
            is_from_linkmill: false,
        })),
        label: None,
        key_prefix: None,
    }
}

pub fn link() -> Link {
    let last_update = Some(LastUpdate { url_row: 8, expiry_row: 9, ..LastUpdate::of_job(JOB, None) });
    Link { last_update, ..Link::new(draft(), workspace(), Origin { job: JOB, row: 7 }, 5000, LATER) }
}

pub fn manifest() -> Manifest {
    // Written out on purpose: `Field` is stored by position, and this pins its order.
    use Field::*;
    let fields = [
        LongUrl,
        Key,
        Domain,
        Campaign,
        Ref,
        Unique,
        Title,
        Tags,
        ExpiresAt,
        NotBefore,
        MaxClicks,
        ForwardQuery,
        RedirectStatus,
        CacheSeconds,
        FallbackUrl,
        Rules,
        UtmSource,
        UtmMedium,
        UtmCampaign,
        UtmTerm,
        UtmContent,
        ShortUrl,
        CustomUrl,
        CreatedAt,
        Clicks,
        ClicksLeft,
        Status,
        Paused,
        Enabled,
        Restriction,
    ];
    let dates = DateStyle { time_zone: Some("Europe/Berlin".into()), order: Some(DateOrder::Mdy) };
    Manifest {
        mode: Mode::Import,
        layout: Layout {
            columns: vec!["url".into()],
            fields: fields.into_iter().zip(0..).collect(),
            ..Layout::default()
        },
        defaults: Defaults {
            campaign: group().campaign,
            domain: Some(link_id().domain),
            expires_at: Some(LATER),
            utm: draft().settings.utm,
            dates,
            ..Defaults::default()
        },
        chunk_rows: vec![1000, 2],
        ..Manifest::default()
    }
}

pub fn rows(problem: Problem) -> Rows {
    let mut rows = Rows::default();
    rows.push(["007", "Zoë", ""], RowFacts::default());
    rows.push(["008"], RowFacts { problem: Some(problem), ..RowFacts::default() });
    rows
}

/// With one chunk done, one running and one canceled.
pub fn job(task: Task) -> Job {
    let mut job = Job::new(JOB, workspace(), task, 3, 3, NOW);
    (job.name, job.callback_url, job.idempotency) =
        (Some("list.csv".into()), Some(HOOK.into()), Some([3; 32]));
    [0, 1].map(|chunk| job.start(chunk, NOW)).iter().for_each(|starts| assert_eq!(*starts, Some(1)));
    job.finish(0, &[Outcome::Created(link_id())], LATER);
    job.cancel(LATER);
    job
}

pub fn single_job() -> Job {
    let mut job = job(Task::Link { draft: Box::new(draft()), outcome: None });
    job.finish(1, &[Outcome::Existing(link_id())], LATER);
    job
}

pub fn job_of_failed_link(problem: Problem) -> Job {
    let task = Task::Link { draft: Box::new(draft()), outcome: None };
    let mut job = Job::new(JOB, workspace(), task, 1, 1, NOW);
    job.start(0, NOW);
    job.finish(0, &[Outcome::Failed(problem)], LATER);
    job
}

pub fn workspace_record() -> Workspace {
    Workspace {
        name: workspace(),
        created_at: NOW,
        callback_keys: endpoint(1).keys,
        endpoints: 2,
        deleted: true,
    }
}

pub fn api_key() -> ApiKey {
    ApiKey {
        workspace: workspace(),
        hash: [5; 32],
        name: "CRM".into(),
        access: Access::Write,
        created_at: NOW,
        expires_at: Some(LATER),
        requests_per_second: 1000,
        links_per_day: Some(50),
    }
}

pub fn endpoint(version: u8) -> Endpoint {
    let mut keys = SigningKeys::from_bytes([6; 32]);
    keys.rotate_to([7; 32], LATER);
    Endpoint {
        silent_since: (version >= 2).then_some(LATER),
        id: EndpointId(77),
        url: HOOK.into(),
        events: EventType::OF_JOBS.into(),
        keys,
        disabled: true,
        created_at: NOW,
    }
}

pub fn event(job: Job) -> Event {
    Event { workspace: workspace(), job: job.summary(), callback_url: Some(HOOK.into()) }
}

pub fn delivery() -> Delivery {
    Delivery {
        id: DeliveryId { job: JOB, endpoint: endpoint(1).id },
        workspace: workspace(),
        url: HOOK.into(),
        event: EventType::Failed,
        body: "{}".into(),
        created_at: NOW,
        state: DeliveryState::Failed,
        due_at: Some(LATER),
        failures: 1,
        attempts: vec![Attempt { at: NOW, status: Some(500), error: Some("no".into()) }],
    }
}

pub fn clicks() -> Clicks {
    let click = |(kind, agent)| Click {
        serial: 5000,
        second: 1,
        kind,
        group: 0,
        agent,
        referrer: 0,
        country: Country::parse(b"DE"),
        count: 2,
    };
    let agent = |device| Agent { device, browser: "Safari".into(), os: "iOS".into() };
    Clicks {
        start: NOW,
        groups: vec![group()],
        agents: [Device::Unknown, Device::Mobile, Device::Tablet, Device::Desktop].map(agent).into(),
        referrers: vec!["t.co".into()],
        entries: [(ClickKind::Bot, 0), (ClickKind::Person, 1), (ClickKind::PersonOnImportedLink, 3)]
            .map(click)
            .into(),
    }
}
