//! All that is done with links after they are made.

use anyhow::{Result, ensure};
use reqwest::Method;
use serde_json::json;

use super::{time_each, time_once};
use crate::report::{Report, median, per_second, percentile};
use crate::server::Server;
use crate::{Bench, inputs};

/// The links need refs, so that one can be looked for among the others.
pub const OPTIONS: &str = "campaign=spring&refColumn=customer_id";
const QR_CODES: usize = 10_000;

pub async fn run(bench: &Bench, report: &mut Report) -> Result<()> {
    let (server, links) = (Server::start(bench).await?, bench.links);
    let made = server.run_csv(OPTIONS, inputs::csv(0, links)).await?;
    let keys = made.keys()?;
    server.settle().await?;
    one_at_a_time(&server, &keys, report).await?;

    for (work, path) in
        [("Export as CSV", "/export?format=csv"), ("Export as JSON Lines", "/export"), ("Backup", "/backup")]
    {
        report.at_least(work, per_second(links, time_once(server.download(path)).await?), 100_000.0);
    }
    report.at_least(
        "Export by `linkmill export`",
        per_second(links, server.command(&["export", "-o", "links.csv"])?),
        100_000.0,
    );
    report.at_least(
        "Backup by `linkmill backup`",
        per_second(links, server.command(&["backup", "all.backup"])?),
        100_000.0,
    );
    report.rate(
        "Restore into an embedded store",
        per_second(links, server.command(&["restore", "all.backup", "--data-dir", "restored"])?),
    );

    server.run_csv("campaign=print", inputs::csv(2, QR_CODES)).await?;
    for format in ["qr-svg", "qr-png"] {
        let zip = time_once(server.download(&format!("/export?campaign=print&format={format}"))).await?;
        report.within(&format!("{QR_CODES} QR codes as {format}"), zip, 10_000.0);
    }

    let corrected =
        inputs::lines("custom_key,url\n", links, |row| format!("{},{}", keys[row], inputs::url(1, row)));
    let updated = server.run_csv("mode=update", corrected).await?.with("updated", links)?;
    report.ratio("Update", updated.rate(), ("creation", made.rate()), 0.5);
    server.settle().await?;

    let pause = async {
        server.call(Method::PATCH, "/campaigns/spring", &json!({"paused": true})).await?;
        ensure!(server.visit(keys[0]).await? == 410, "a paused link redirects");
        Ok(())
    };
    report.within("Pause a campaign, until its links answer 410", time_once(pause).await?, 1000.0);
    let delete =
        async { server.ended(&server.call(Method::DELETE, "/campaigns/spring", &json!({})).await?).await };
    report.ratio(
        "Delete a campaign",
        per_second(links, time_once(delete).await?),
        ("creation", made.rate()),
        0.5,
    );
    report.within("A list's first page, just after that", time_once(server.download("/links")).await?, 20.0);
    Ok(())
}

pub async fn one_at_a_time(server: &Server, keys: &[&str], report: &mut Report) -> Result<()> {
    let link = || format!("/links/{}", keys[fastrand::usize(..keys.len())]);
    let count = keys.len();
    let reads: [(&str, &dyn Fn() -> String); 6] = [
        ("Read a link", &link),
        ("A QR code", &|| link() + "/qr?format=png"),
        ("The first page of the workspace's links", &|| "/links".into()),
        ("The first page of a campaign's, with clicks", &|| "/links?campaign=spring&clicks=true".into()),
        ("The first page of jobs", &|| "/jobs".into()),
        ("Find a link by its short URL", &|| format!("/links?q=https://go.example.com/{}", keys[0])),
    ];
    for (work, path) in reads {
        let times = time_each(50, async |_| server.send(server.request(Method::GET, &path())).await).await?;
        report.within(&format!("{work}, among {count}"), median(&times), 20.0);
    }
    let edit =
        async |run| server.call(Method::PATCH, &link(), &json!({"title": format!("Edit {run}")})).await;
    report.within(&format!("Edit a link, among {count}"), median(&time_each(50, edit).await?), 20.0);
    // The oldest link is the last that a search comes to.
    server.call(Method::PATCH, &format!("/links/{}", keys[0]), &json!({"tags": ["rare"]})).await?;
    for (work, filter) in [("One ref", "ref=0"), ("One tag's first page", "tag=rare")] {
        let find = async |_| {
            let page = server.get(&format!("/links?{filter}")).await?;
            ensure!(page["items"][0]["key"] == keys[0], "{filter} gives {page}");
            Ok(())
        };
        report.within(&format!("{work}, among {count}"), median(&time_each(5, find).await?), 100.0);
    }
    let filters = ["tag=none", "ref=none", "q=nowhere"];
    let times =
        time_each(filters.len(), async |run| server.get(&format!("/links?{}", filters[run])).await).await?;
    report.within(&format!("A filter that matches nothing, among {count}"), percentile(&times, 100), 1000.0);
    Ok(())
}
