use linkmill_files::InputFormat::Csv;
use linkmill_model::rows::Field;
use linkmill_model::{Code, Settings};

use crate::harness::*;

#[test]
fn two_columns_of_urls_are_refused_until_one_is_named() {
    let file = fixture("ambiguous-two-urls.csv");
    assert_problem(read(Csv, &file, json!({})), Code::ColumnAmbiguous, &["website", "profile", "urlColumn"]);
    for column in ["profile", "Profile ", "3"] {
        assert_eq!(csv_with(&file, json!({"urlColumn": column})).urls(), ["https://example.org/zoe"]);
    }
    for column in ["homepage", "0", "4"] {
        assert_problem(read(Csv, &file, json!({"urlColumn": column})), Code::ColumnMissing, &["profile"]);
    }
}

#[test]
fn a_name_settles_which_column_has_the_urls() {
    assert_eq!(csv(format!("profile,URL\n{B},{C}\n")).urls(), [C]);
    assert_eq!(csv(format!("link,Long URL\n{B},{C}\n")).urls(), [C]);
    assert_eq!(csv(format!("target,link\nstudents,{C}\n")).urls(), [C]);
    assert_eq!(csv(format!("domain,site,fallback_url\nexample.org,{C},{B}\n")).urls(), [C]);
    assert_problem(
        read(Csv, format!("url,link\n{B},{C}\n"), json!({})),
        Code::ColumnAmbiguous,
        &["urlColumn"],
    );
    assert_problem(read(Csv, "name,town\nJo,Bonn\n", json!({})), Code::ColumnMissing, &["urlColumn", "town"]);
}

#[test]
fn a_column_named_like_a_field_has_its_meaning() {
    let job = csv(format!(
        "url,Custom Key,short_domain,campaign,Ref,unique,title,tags,expiresAt,not before,max_clicks,\
         forward_query,redirect_status,cache_seconds,fallback_url,utm_source\n\
         {C},sale,go.example,spring,007,TRUE,Hi,\"a, b\",2031-04-03,2031-04-01,\"1,500\",yes,301,60,{B},mail\n"
    ));
    let link = json!({
        "longUrl": C, "key": "sale", "domain": "go.example", "campaign": "spring", "ref": "007", "unique": true,
        "title": "Hi", "tags": ["a", "b"], "expiresAt": "2031-04-04T00:00:00Z", "notBefore": "2031-04-01T00:00:00Z",
        "maxClicks": 1500, "forwardQuery": true, "redirectStatus": 301, "cacheSeconds": 60, "fallbackUrl": B,
        "utmSource": "mail",
    });
    let link: linkmill_model::api::NewLink = serde_json::from_value(link).unwrap();
    let wanted = linkmill_model::Draft::new(link.values, &Default::default());
    assert_eq!(job.draft(0), wanted.unwrap());
}

#[test]
fn a_bare_key_and_domain_are_the_callers_until_an_option_says_otherwise() {
    let file = format!("key,domain,url\nK1,example.org,{C}\n");
    assert_eq!(csv(&file).manifest.layout.used_columns(), [(Field::LongUrl, "url".to_owned())]);
    assert_eq!(csv_with(&file, json!({"keyColumn": "key"})).draft(0).key.unwrap().as_str(), "K1");
}

#[test]
fn a_meaning_cannot_have_two_columns() {
    let file = format!("ref,REF,url\n1,2,{C}\n");
    assert_problem(read(Csv, &file, json!({})), Code::ColumnAmbiguous, &["refColumn"]);
    assert_eq!(csv_with(&file, json!({"refColumn": "2"})).draft(0).reference.unwrap(), "2");
}

#[test]
fn one_column_can_be_both_the_ref_and_the_key() {
    let draft =
        csv_with(format!("id,url\nc17,{C}\n"), json!({"refColumn": "id", "keyColumn": "id"})).draft(0);
    assert_eq!((draft.reference.unwrap().as_str(), draft.key.unwrap().as_str()), ("c17", "c17"));
}

#[test]
fn a_wrong_value_fails_its_row_and_names_the_field() {
    let job = csv(format!("url,max_clicks,unique\n{C},many,\n{C},,maybe\n{C},,\n"));
    assert_problem(job.action(0), Code::InvalidField, &["maxClicks", "many"]);
    assert_problem(job.action(1), Code::InvalidField, &["unique", "maybe"]);
    assert_eq!(job.urls()[2], C);
}

#[test]
fn a_password_column_refuses_the_file() {
    let file = format!("url,Password\n{C},hunter2\n");
    assert_problem(read(Csv, &file, json!({})), Code::InvalidField, &["Password", "open"]);
    assert_problem(
        read(Csv, format!("url,callback_url\n{C},{B}\n"), json!({})),
        Code::InvalidField,
        &["callback"],
    );
}

#[test]
fn an_ambiguous_date_fails_until_the_order_is_given() {
    let file = fixture("ambiguous-date.csv");
    assert_problem(csv(&file).action(0), Code::DateAmbiguous, &["03/04/2031", "dateOrder"]);
    let job = csv_with(&file, json!({"dateOrder": "dmy", "timeZone": "Europe/Berlin"}));
    assert_eq!(job.draft(0).settings.expires_at.unwrap().to_string(), "2031-04-03T22:00:00Z");
}

#[test]
fn never_overrides_the_jobs_expiry() {
    let job = csv_with(format!("url,expires_at\n{C},Never\n{C},\n"), json!({"expiresAt": "2031-04-03"}));
    assert_eq!([0, 1].map(|row| job.draft(row).settings.expires_at.is_some()), [false, true]);
}

#[test]
fn a_campaign_column_that_differs_from_the_option_is_refused_until_an_option_decides() {
    let file = fixture("own-campaign-column.csv");
    let campaign = |options| csv_with(&file, options).draft(0).campaign.unwrap().to_string();
    assert_problem(
        read(Csv, &file, json!({"campaign": "w02"})),
        Code::ColumnAmbiguous,
        &["ignoreColumn", "campaignColumn"],
    );
    assert_eq!(campaign(json!({"campaign": "w02", "ignoreColumn": "campaign"})), "w02");
    assert_eq!(campaign(json!({"campaign": "w02", "campaignColumn": "campaign"})), campaign(json!({})));
    let differs_late = numbered("url,campaign", 2500, |row| format!("{C}/{row},w0{}", 2 + row / 2499));
    assert_problem(read(Csv, differs_late, json!({"campaign": "w02"})), Code::ColumnAmbiguous, &["row 2501"]);
}

#[test]
fn any_columns_meaning_can_be_switched_off_and_it_still_comes_back() {
    let file = format!("url,title,expires_at,password,site\n{B},Dr,soon,x,{C}\n");
    let job = csv_with(file, json!({"ignoreColumn": ["url", "Title", "expires at", "4"]}));
    assert_eq!(job.draft(0), csv(C).draft(0));
    assert!(job.csv_results().contains(&format!("{B},Dr,soon,x,{C},https://go.example/k1")));
    assert_problem(read(Csv, C, json!({"ignoreColumn": "town"})), Code::ColumnMissing, &["town"]);
}

#[test]
fn the_options_are_defaults_for_rows_and_tags_are_joined() {
    let options = json!({
        "tags": "w02, sms", "tagColumn": ["store", "3"], "keyPrefix": "ACMEIN/", "fallbackUrl": B, "maxClicks": 3,
        "notBefore": "2031-04-01", "confirm": true, "rules": json!([{"device": "ios", "longUrl": B}]).to_string(),
    });
    let job = csv_with(format!("url,Store,tier,tags,max_clicks\n{C},Bonn,,vip,\n{C}/2,,gold,,7\n"), options);
    let (first, second) = (job.draft(0), job.draft(1));
    assert_eq!(
        [first.tags, second.tags],
        [vec!["vip", "w02", "sms", "store:Bonn"], vec!["w02", "sms", "tier:gold"]]
    );
    assert_eq!([first.settings.max_clicks, second.settings.max_clicks], [Some(3), Some(7)]);
    assert_eq!(first.key_prefix.unwrap(), "ACMEIN/");
    let Settings { fallback_url, not_before, confirm, rules, .. } = first.settings;
    assert_eq!(
        (fallback_url.unwrap().as_str(), not_before.is_some(), confirm, rules.len()),
        (B, true, true, 1)
    );
    assert_eq!(job.warning_codes(), ["column_overrides_option"]);
}
