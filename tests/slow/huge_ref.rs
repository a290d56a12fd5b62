use serde_json::json;

use crate::support::*;

#[tokio::test(flavor = "multi_thread")]
#[ignore = "slow: run scripts/soak"]
async fn a_ref_with_more_links_than_an_erasure_holds_at_a_time_loses_them_all() {
    const LINKS: usize = 12_000;
    let service = Service::start(Setup::Embedded).await;
    let api = service.api();
    let rows = String::from_iter((0..LINKS).map(|row| format!("{},UK\n", url_of(row))));
    api.run("", format!("url,ref\n{rows}{},FR\n", url_of(LINKS))).await;

    let erasure =
        format!("/jobs/{}?wait=50", api.delete("/recipients/UK").await.is(202)["id"].as_str().unwrap());
    let ended = async || Some(api.get(&erasure).await.is(200)).filter(|job| job["finishedAt"].is_string());
    assert_eq!(eventually_within(10 * DEADLINE, "the erasure ends", ended).await["total"], LINKS);
    let left = api.all("/links?").await;
    assert_eq!((left.len(), &left[0]["ref"]), (1, &json!("FR")));
}
