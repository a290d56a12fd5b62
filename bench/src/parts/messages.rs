//! From a file of customers without URLs to their messages, beside the plain job in the same rounds.

use anyhow::Result;

use crate::report::{Report, median, per_second};
use crate::server::Server;
use crate::{Bench, inputs};

/// With a row's cells, it is [`inputs::url`].
const PAGE: &str = "https://shop.example.com/offers/spring-sale?utm_source=sms&c={customer_id}&t={token}";
const MESSAGE: &str = "Hi {first_name}, 20% off everything in {store} today. See your offer: {short_url}";

pub async fn run(bench: &Bench, report: &mut Report) -> Result<()> {
    let (rows, customers) = (bench.links, inputs::customers(bench.links));
    let labelled = ["hero", "product", "stop"].map(|label| format!("{label}={PAGE}"));
    let with_message =
        [("refColumn", "customer_id"), ("to", PAGE), ("message", MESSAGE), ("maxSegments", "2")];
    let three_links = labelled.iter().map(|to| ("to", to.as_str())).chain([("refColumn", "customer_id")]);
    let jobs = [
        (inputs::csv(0, rows), Vec::new()),
        (customers.clone(), with_message.to_vec()),
        (customers.clone(), three_links.collect()),
    ];
    let mut rates = [const { Vec::new() }; 3];
    for _ in 0..bench.rounds {
        for ((file, options), rates) in jobs.iter().zip(&mut rates) {
            let server = Server::start(bench).await?;
            let upload = server.upload("campaign=spring", "text/csv", file.clone()).query(options);
            rates.push(server.run(upload, "csv").await?.with("created", rows)?.rate());
        }
    }
    let [plain, message, three] = rates.map(|rates| median(&rates));
    report.ratio("A template and a message", message, ("the plain job", plain), 0.8);
    report.ratio("Rows of three links", three, ("the plain job", plain), 0.3);

    let server = Server::start(bench).await?;
    std::fs::write(server.dir.path().join("crm.csv"), customers)?;
    let command = ["shorten", "crm.csv", "--ref-column", "customer_id", "--to", PAGE, "--message", MESSAGE];
    let time = |more: &[&str]| server.command(&[&command, more].concat());
    report.rate("The first by `linkmill shorten --dry-run`", per_second(rows, time(&["--dry-run"])?));
    report.ratio(
        "The first by `linkmill shorten`",
        per_second(rows, time(&["-o", "sms.csv"])?),
        ("HTTP", message),
        0.8,
    );
    Ok(())
}
