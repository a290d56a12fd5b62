use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::{ANDROID, LAPTOP, counted, shares, visit_with};
use crate::files::{column, table};
use crate::links::{has, text};
use crate::support::*;

on_both!(clicks_are_broken_down_and_charted_in_any_time_zone, results_and_exports_tell_who_clicked);

async fn clicks_are_broken_down_and_charted_in_any_time_zone(setup: Setup) {
    let service = Service::start(setup).await;
    let api = service.api();
    let key = api.link(json!({"longUrl": url_of(1), "campaign": "spring"})).await;
    for (count, agent, referrer) in [
        (4, PHONE, ""),
        (2, ANDROID, "https://Mail.Example/inbox?user=ann"),
        (1, LAPTOP, "http://news.example:81/"),
    ] {
        for _ in 0..count {
            visit_with(&api, &key, &[("user-agent", agent), ("referer", referrer)]).await.is(302);
        }
    }
    for path in [&format!("/links/{key}/stats"), "/campaigns/spring/stats", "/stats"] {
        let stats = counted(&api, path, 7, 0).await;
        assert_eq!(
            ["referrers", "devices", "browsers", "operatingSystems"].map(|name| shares(&stats[name])),
            [
                "(direct) 4, mail.example 2, news.example 1",
                "mobile 6, desktop 1",
                "Safari 4, Chrome 2, Firefox 1",
                "iOS 4, Android 2, Windows 1"
            ]
        );
        for (query, step_start, hours) in [
            ("timeZone=UTC", "T00:00:00", 24),
            ("timeZone=Asia/Kathmandu", "T18:15:00", 24),
            ("timeZone=Asia/Kolkata&interval=hour", ":30:00", 1),
        ] {
            let series = api.get(&format!("{path}?{query}")).await.is(200)["series"].take();
            let busy: Vec<_> =
                series.as_array().unwrap().iter().filter(|point| point["clicks"] != 0).collect();
            assert_eq!(busy.iter().map(|point| point["clicks"].as_u64().unwrap()).sum::<u64>(), 7);
            let [start, first] = [&busy[0]["time"], &stats["firstClickAt"]]
                .map(|time| text(time).parse::<Timestamp>().unwrap());
            assert!(start.to_string().contains(step_start), "{query}: {start}");
            assert!((start..start + SignedDuration::from_hours(hours)).contains(&first), "{query}: {start}");
        }
        let past = api.get(&format!("{path}?from=2020-02-01&to=2020-02-29")).await.is(200);
        has(&past, json!({"clicks": 0, "devices": []}));
        assert_eq!(past["series"].as_array().unwrap().len(), 29);
    }
    for query in ["timeZone=Mars/Olympus", "from=2021-01-02&to=2020-01-01", "from=2001-01-01&interval=hour"] {
        api.get(&format!("/stats?{query}")).await.is(422);
    }
    api.get("/campaigns/autumn/stats").await.is(404);

    let printed = service.cli_text(&["stats", "--campaign", "spring", "--time-zone", "Europe/Berlin"]).await;
    assert!(printed.contains("1 of 1 (100.0%)") && printed.contains("mobile 6, desktop 1"), "{printed}");
    let printed = service.cli_text(&["stats", "--link", &format!("{BASE_URL}/{key}"), "--json"]).await;
    has(&serde_json::from_str::<Value>(&printed).unwrap(), json!({"clicks": 7}));
}

async fn results_and_exports_tell_who_clicked(setup: Setup) {
    let service = Service::start(setup).await;
    let api = service.api();
    let file = "id,name,url\n007,Ann,https://example.com/\n008,Bo,nonsense\n009,Cy,https://example.com/\n010,Di,https://example.com/\n";
    let (job, rows) = api.run("campaign=spring&refColumn=id", file).await;
    let outsider = api.link(json!({"longUrl": url_of(1)})).await;
    for key in [text(&rows[2]["key"]), text(&rows[2]["key"]), &outsider] {
        api.location(key).await;
    }
    visit_with(&api, text(&rows[3]["key"]), &[("user-agent", "curl/8")]).await.is(302);
    counted(&api, "/stats", 3, 1).await;
    counted(&api, &format!("/links/{}/stats", text(&rows[3]["key"])), 0, 1).await;
    let stats = counted(&api, &format!("/links/{}/stats", text(&rows[2]["key"])), 2, 0).await;

    let results = table(&api.results(&job, "clicks=true&format=csv").await.body);
    assert_eq!(column(&results, "name"), ["Ann", "Bo", "Cy", "Di"]);
    assert_eq!(column(&results, "clicks"), ["0", "", "2", "0"]);
    assert_eq!(column(&results, "bot_clicks"), ["0", "", "0", "1"]);
    assert_eq!(column(&results, "last_click_at"), ["", "", text(&stats["lastClickAt"]), ""]);
    let clicker = json!({"ref": "009", "clicks": 2, "firstClickAt": stats["firstClickAt"]});
    has(&api.results(&job, "clicks=true").await.lines()[2], clicker.clone());

    assert_eq!(api.get("/export?campaign=spring").await.lines().len(), 3);
    let clicked = api.get("/export?campaign=spring&clicked=true").await.lines();
    assert_eq!(clicked.len(), 1);
    has(&clicked[0], clicker);
    let exported = service.cli_text(&["export", "--campaign", "spring", "--clicked"]).await;
    assert_eq!(column(&table(exported.as_bytes()), "ref"), ["009"]);
    let printed = service.cli_text(&["jobs", "results", text(&job["id"]), "--clicks"]).await;
    assert_eq!(table(printed.as_bytes()), results);
}
