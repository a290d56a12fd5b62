use linkmill_files::ExportWriter;
use linkmill_files::InputFormat::JsonLines;
use linkmill_model::api::{ClickFields, LinkView, NewLink, OutputFormat};
use linkmill_model::{Code, Defaults, Draft};
use serde_json::Value;

use crate::harness::*;
use crate::import::{past, summary};

const FORMATS: [OutputFormat; 3] = [OutputFormat::Csv, OutputFormat::Jsonl, OutputFormat::Xlsx];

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
        status_cause: None,
        status: serde_json::from_value(status).unwrap(),
        created_at: serde_json::from_value(json!("2027-01-02T03:04:05Z")).unwrap(),
        updated_at: NOW,
        aliases: Vec::new(),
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
        "label": "hero", "confirm": true,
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
