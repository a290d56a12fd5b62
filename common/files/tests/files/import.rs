use linkmill_files::InputFormat::{Csv, Json};
use linkmill_model::{Code, Draft, Imported, WarningCode};

use crate::harness::*;

fn import(file: impl AsRef<[u8]>) -> Job {
    csv_with(file, json!({"mode": "import"}))
}

pub fn past(draft: &Draft) -> &Imported {
    draft.imported.as_ref().unwrap()
}

/// Former host, key, clicks and creation date.
pub fn summary(draft: &Draft) -> String {
    let Imported { former_host, created_at, clicks, .. } = past(draft);
    let host = former_host.as_ref().map_or("-", |host| host.as_str());
    let created = created_at.map_or("-".to_owned(), |time| time.to_string());
    format!("{host} {} {clicks} {created}", draft.key.as_ref().unwrap())
}

/// Every key that a row's link gets.
fn keys(job: &Job, row: usize) -> Vec<String> {
    let link = job.creation(row).links.remove(0);
    [link.draft].into_iter().chain(link.aliases).map(|draft| draft.key.unwrap().to_string()).collect()
}

#[test]
fn both_back_halves_of_a_bitly_link_are_keys_of_one_link() {
    let job = import(fixture("import-bitly.csv"));
    assert_eq!(summary(&job.draft(0)), "bit.ly spring-sale 41 2020-10-26T17:20:40Z");
    assert_eq!(keys(&job, 0), ["spring-sale", "3xQabc1"]);
}

#[test]
fn hidden_and_archived_links_stay_open() {
    let hidden = import(fixture("import-bitly-hidden.csv")).draft(0);
    assert_eq!((past(&hidden).paused, past(&hidden).clicks), (false, 41));
    assert!(!past(&import(format!("key,url,archived\na,{C},TRUE\n")).draft(0)).paused);
}

#[test]
fn bitlys_api_and_sink_are_read_as_json() {
    let import = |file: &[u8]| read(Json, file, json!({"mode": "import"})).unwrap();
    assert_eq!(keys(&import(&fixture("import-bitly-api.json")), 0), ["my-api", "3api1"]);
    let link =
        json!({"id": "x", "url": C, "slug": "s1", "createdAt": 1_600_000_000, "expiration": 1_700_000_000});
    let sink =
        import(json!({"version": "1.0", "links": [link], "list_complete": false}).to_string().as_bytes());
    assert_eq!(summary(&sink.draft(0)), "- s1 0 2020-09-13T12:26:40Z");
    assert_eq!(sink.draft(0).settings.expires_at.unwrap().to_string(), "2023-11-14T22:13:20Z");
    assert_eq!(sink.warning_codes(), ["export_incomplete"]);
}

#[test]
fn kutts_links_keep_their_clicks_and_their_expiry() {
    let job = import(fixture("import-kutt.csv"));
    let found = [0, 1].map(|row| job.draft(row)).map(|link| {
        (
            link.key.clone().unwrap().to_string(),
            past(&link).clicks,
            link.settings.expires_at.is_some_and(|end| end < NOW),
        )
    });
    assert_eq!(found, [("kt1".into(), 41, false), ("kt2".into(), 7, true)]);
    assert_eq!(job.warnings, []);
}

#[test]
fn a_key_may_be_escaped_have_a_path_before_it_or_be_a_whole_url() {
    assert_eq!(keys(&import(fixture("import-shlink-escaped-key.csv")), 0), ["café"]);
    let in_a_folder = import(format!("shortCode,shortUrl,longUrl\nab,https://s.example/go/ab,{C}\n"));
    assert_eq!(keys(&in_a_folder, 0), ["ab", "go/ab"]);
    let job = csv_with(
        fixture("import-two-columns.csv"),
        json!({"mode": "import", "keyColumn": "1", "urlColumn": "2"}),
    );
    assert_eq!([keys(&job, 0), keys(&job, 1)], [["3two2"], ["3two3"]]);
}

#[test]
fn an_unreadable_creation_date_costs_only_the_date() {
    let row = import(format!("key,url,created_at\na,{C},last spring\n")).creation(0);
    assert_eq!(summary(&row.links[0].draft), "- a 0 -");
    assert_eq!(row.warning.unwrap().code, WarningCode::CreationDateUnreadable);
}

#[test]
fn no_unknown_column_is_dropped_in_silence() {
    let file = format!("key,url,Aufrufe,allowed_ips\na,{C},41,10.0.0.1\n");
    let job = import(&file);
    assert_problem(job.action(0), Code::RestrictionNotCarried, &["allowed_ips", "ignoreColumn"]);
    assert_eq!(job.warning_codes(), ["columns_not_imported"]);
    assert!(job.warnings[0].message.contains("Aufrufe"));
    assert_eq!(csv_with(&file, json!({"mode": "import", "ignoreColumn": "allowed_ips"})).urls(), [C]);
}

#[test]
fn an_sql_dump_is_told_how_to_become_csv() {
    let dump = read(Csv, fixture("import-yourls.sql"), json!({"mode": "import"}));
    assert_problem(dump, Code::FileInvalid, &["SQL", "CSV"]);
}

#[test]
fn an_export_that_is_sent_as_new_links_is_pointed_to_import() {
    for name in ["import-bitly.csv", "import-shlink.csv", "import-yourls.csv", "import-kutt.csv"] {
        assert_problem(read(Csv, fixture(name), json!({})), Code::IsAnExport, &["mode=import"]);
    }
    assert_problem(read(Json, fixture("import-bitly-api.json"), json!({})), Code::IsAnExport, &["Bitly"]);
    assert_eq!(csv_with(fixture("import-shlink.csv"), json!({"newLinks": true})).draft(0).key, None);
}

#[test]
fn each_shorteners_export_is_understood() {
    let made = |header: &str, row: &str| format!("{header}\n{}\n", row.replace("URL", C)).into_bytes();
    for (file, wanted) in [
        (fixture("import-shlink.csv"), "s.example docs/start 12 2021-07-28T14:04:19Z"),
        (fixture("import-yourls.csv"), "- Ab1 7 -"),
        (
            made("keyword,url,title,timestamp,ip,clicks", "ab,URL,,2020-01-02 03:04:05,::1,9"),
            "- ab 9 2020-01-02T03:04:05Z",
        ),
        (
            made("Bitlink,Custom Bitlink,Long URL,Clicks,Status", "bit.ly/x,,URL,\"1,204\",Active"),
            "bit.ly x 1204 -",
        ),
        (
            made("Link,Custom Link,Date created,Destination URL", "bit.ly/x,,3/4/2021,URL"),
            "bit.ly x 0 2021-03-04T00:00:00Z",
        ),
        (
            made(
                "Short link,Destination URL,Clicks,Created at",
                "https://dub.sh/d,URL,2,2024-05-06T07:08:09.000Z",
            ),
            "dub.sh d 2 2024-05-06T07:08:09Z",
        ),
        (made("id,createdAt,shortUrl,domain,slashtag,destination", "f0,,rb.gy/r,rb.gy,r,URL"), "rb.gy r 0 -"),
    ] {
        let draft = import(file).draft(0);
        assert_eq!(summary(&draft), wanted);
        assert!(draft.domain.is_default() && !past(&draft).paused, "{wanted}");
    }
}

#[test]
fn tags_are_split_as_their_source_joined_them() {
    assert_eq!(import(fixture("import-shlink.csv")).draft(0).tags, ["docs", "public"]);
    assert_eq!(import(format!("shortCode,longUrl,tags\na,{C},\"x, y\"\n")).draft(0).tags, ["x, y"]);
    assert_eq!(
        import(format!("Short link,Destination URL,Tags\nd.sh/a,{C},\"'=x, y\"\n")).draft(0).tags,
        ["=x", "y"]
    );
}

#[test]
fn restrictions_are_carried_or_fail_the_row() {
    let with = |column: &str, cell: &str| import(format!("key,url,visits,{column}\na,{C},4,{cell}\n"));
    for (column, cell) in
        [("Status", "Deleted"), ("banned", "TRUE"), ("isActive", "false"), ("disabledAt", "2020")]
    {
        assert!(past(&with(column, cell).draft(0)).paused, "{column}");
    }
    assert!(!past(&with("banned", "false").draft(0)).paused);
    let limited = with("maxVisits", "10").draft(0);
    assert_eq!((limited.settings.max_clicks, past(&limited).spent), (Some(10), 4));
    assert!(with("validUntil", "2020-01-01").draft(0).settings.expires_at.is_some());
    for (column, cell) in [("Password", "no"), ("Geo Targeting", "DE"), ("ios", B), ("status", "quarantined")]
    {
        assert_problem(with(column, cell).action(0), Code::RestrictionNotCarried, &[]);
        assert_eq!(with(column, "").urls(), [C]);
    }
}

#[test]
fn an_imported_password_is_kept_nowhere() {
    let job = import(format!("key,url,password,note\na,{C},hunter2,\nb,{A},hunter2,x\nc,\"{C},hunter2,\n"));
    assert_eq!(job.urls(), ["restriction_not_carried", "row_extra_cells", "unclosed_quote"]);
    assert!(!format!("{job:?}").contains("hunter2"));
}

#[test]
fn an_import_needs_keys() {
    assert_problem(
        read(Csv, fixture("clean.csv"), json!({"mode": "import"})),
        Code::ColumnMissing,
        &["keyColumn"],
    );
    assert_eq!(import(format!("key,url\n,{C}\napi,{C}\n")).urls(), ["key_invalid", "key_reserved"]);
}

#[test]
fn a_databases_nulls_are_empty_and_a_comment_is_a_title() {
    let draft = import(format!("slug,url,expiration,clicks,comment\na,{C},NULL,\\N,Flyer\n")).draft(0);
    assert_eq!((draft.settings.expires_at, draft.title.as_deref()), (None, Some("Flyer")));
}
