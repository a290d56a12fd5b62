use linkmill_files::ExportWriter;
use linkmill_files::InputFormat::{Csv, JsonLines};
use linkmill_model::api::{ClickFields, LinkView, NewLink, OutputFormat};
use linkmill_model::{Code, Defaults, Draft, Imported, RowAction};
use serde_json::Value;

use crate::harness::*;

const FORMATS: [OutputFormat; 3] = [OutputFormat::Csv, OutputFormat::Jsonl, OutputFormat::Xlsx];

fn import(file: impl AsRef<[u8]>) -> Job {
    csv_with(file, json!({"mode": "import"}))
}

fn past(draft: &Draft) -> &Imported {
    draft.imported.as_ref().unwrap()
}

/// Former host, key, clicks and creation date.
fn summary(draft: &Draft) -> String {
    let Imported { former_host, created_at, clicks, .. } = past(draft);
    let host = former_host.as_ref().map_or("-", |host| host.as_str());
    let created = created_at.map_or("-".to_owned(), |time| time.to_string());
    format!("{host} {} {clicks} {created}", draft.key.as_ref().unwrap())
}

#[test]
fn both_back_halves_of_a_bitly_link_come_and_its_clicks_count_once() {
    let Ok(RowAction::Create { draft, alias: Some(alias) }) = import(fixture("import-bitly.csv")).action(0)
    else {
        panic!()
    };
    assert_eq!(summary(&draft), "bit.ly spring-sale 41 2020-10-26T17:20:40Z");
    assert_eq!(summary(&alias), "bit.ly 3xQabc1 0 2020-10-26T17:20:40Z");
    assert_eq!(
        (alias.long_url.as_str(), alias.title.unwrap().as_str()),
        ("https://example.com/spring", "Spring")
    );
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
        [("Status", "Hidden"), ("archived", "TRUE"), ("isActive", "false"), ("disabledAt", "2020")]
    {
        assert!(past(&with(column, cell).draft(0)).paused, "{column}");
    }
    assert!(!past(&with("archived", "false").draft(0)).paused);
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

/// A plain link, but for these members of its JSON.
fn view(changes: &Value) -> LinkView {
    let mut given = json!({"key": "-x", "domain": "go.example", "longUrl": A, "status": "active"});
    let members = given.as_object_mut().unwrap();
    members.extend(changes.as_object().unwrap().clone());
    let [status, clicks_left, protected] =
        ["status", "clicksLeft", "protected"].map(|name| members.remove(name).unwrap_or_default());
    let values = serde_json::from_value::<NewLink>(given).unwrap().values;
    let password_hash = protected.as_bool().map(|_| "hash".to_owned());
    LinkView {
        fields: Draft { password_hash, ..Draft::new(values, &Defaults::default()).unwrap() },
        short_url: "https://go.example/-x".into(),
        status: serde_json::from_value(status).unwrap(),
        created_at: serde_json::from_value(json!("2027-01-02T03:04:05Z")).unwrap(),
        paused: false,
        clicks_left: clicks_left.as_u64(),
        clicks: ClickFields { clicks: Some(9), bot_clicks: Some(1), ..ClickFields::default() },
    }
}

fn exported_and_imported(format: OutputFormat, changes: &Value) -> Job {
    let mut out = Vec::new();
    let mut writer = ExportWriter::new(&mut out, format).unwrap();
    writer.write(&view(changes)).unwrap();
    writer.finish().unwrap();
    read(input_format(format), out, json!({"mode": "import"})).unwrap()
}

#[test]
fn every_setting_of_our_own_export_comes_back() {
    let mut fields = json!({
        "longUrl": A, "key": "-x", "campaign": "spring", "ref": "=7", "title": "'@home", "tags": ["a, b", "c|d", "[e"],
        "expiresAt": "2040-01-01T00:00:00Z", "notBefore": "2020-01-01T00:00:00Z", "maxClicks": 10,
        "forwardQuery": true, "redirectStatus": 308, "cacheSeconds": 60, "fallbackUrl": B,
        "rules": [{"country": "DE", "split": [{"longUrl": B, "weight": 1}, {"longUrl": C, "weight": 3}]}],
        "utmSource": "s", "utmMedium": "m", "utmCampaign": "c", "utmTerm": "t", "utmContent": "n",
    });
    let wanted = read(JsonLines, fields.to_string(), json!({})).unwrap().draft(0);
    fields["clicksLeft"] = json!(3);
    for format in FORMATS {
        let draft = exported_and_imported(format, &fields).draft(0);
        assert_eq!(
            (summary(&draft).as_str(), past(&draft).spent),
            ("go.example -x 9 2027-01-02T03:04:05Z", 7)
        );
        assert_eq!(Draft { imported: None, ..draft }, wanted, "{format:?}");
    }
}

#[test]
fn no_closed_link_of_our_own_export_comes_back_open() {
    for format in FORMATS {
        let is_paused = |changes| past(&exported_and_imported(format, &changes).draft(0)).paused;
        assert!(!is_paused(json!({})));
        assert!(is_paused(json!({"status": "paused"})));
        assert!(is_paused(json!({"status": "blocked"})));
        assert!(is_paused(json!({"status": "expired"})));
        assert!(is_paused(json!({"status": "expired", "expiresAt": "2999-01-01T00:00:00Z"})));
        assert!(!is_paused(json!({"status": "expired", "expiresAt": "2020-01-01T00:00:00Z"})));
        let used_up =
            exported_and_imported(format, &json!({"status": "used_up", "maxClicks": 2, "clicksLeft": 0}));
        assert_eq!(past(&used_up.draft(0)).spent, 2);
        let protected = exported_and_imported(format, &json!({"protected": true}));
        assert_problem(protected.action(0), Code::RestrictionNotCarried, &["protected"]);
    }
}
