//! Other formats, and inputs that are unlike the usual one. Each gets a new server.

use std::io::Write;

use anyhow::Result;
use bytes::Bytes;
use flate2::write::GzEncoder;
use futures_util::{StreamExt, TryStreamExt, stream};

use super::time_once;
use crate::Bench;
use crate::inputs::{csv, lines, url};
use crate::report::{Report, per_second};
use crate::server::Server;

const XLSX: &str = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet";

struct Case {
    name: &'static str,
    options: &'static str,
    media_type: &'static str,
    results: &'static str,
    file: Bytes,
    /// How many rows must end with which status.
    outcome: (&'static str, usize),
    /// The least share of clean CSV's rate.
    target: f64,
}

fn xlsx(rows: usize) -> Result<Bytes> {
    let mut workbook = rust_xlsxwriter::Workbook::new();
    let sheet = workbook.add_worksheet().write_row(0, 0, ["customer_id", "url"])?;
    for row in 0..rows {
        sheet.write(row as u32 + 1, 0, row as u32)?.write(row as u32 + 1, 1, url(0, row))?;
    }
    Ok(workbook.save_to_buffer()?.into())
}

fn gzip(file: &[u8]) -> Result<Bytes> {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::default());
    encoder.write_all(file)?;
    Ok(encoder.finish()?.into())
}

fn cases(rows: usize) -> Result<Vec<Case>> {
    let case = |name, file| Case {
        name,
        options: "",
        media_type: "text/csv",
        results: "csv",
        file,
        outcome: ("created", rows),
        target: 0.8,
    };
    let object = |row| format!(r#"{{"longUrl": "{}", "ref": "{row}"}}"#, url(0, row));
    let json =
        [&lines("{\"links\": [", rows - 1, |row| object(row) + ",")[..], object(rows).as_bytes(), b"]}"]
            .concat();
    let tabs = lines("\u{feff}customer_id\turl\r\n", rows, |row| format!("{row}\t{}\r", url(0, row)));
    let utf16: Vec<u8> = str::from_utf8(&tabs)?.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let (columns, few) = ((1..30).map(|n| format!("field_{n},")).collect::<String>(), rows / 10);
    let wide = |row| (1..30).map(|n| format!("{:x},", row * n * 7919)).collect::<String>() + &url(0, row);
    let long = |row| (0..70).fold(url(0, row), |long, n| long + &url(n, row)[71..]);
    Ok(vec![
        case("Clean CSV", csv(0, rows)),
        case(
            "Semicolons, quotes and CRLF",
            lines("sep=;\r\nID;Long URL\r\n", rows, |row| format!("{row};\"{}\"\r", url(0, row))),
        ),
        case("UTF-16 with tabs", utf16.into()),
        case("Gzipped CSV", gzip(&csv(0, rows))?),
        Case { media_type: "text/plain", ..case("Plain list", lines("", rows, |row| url(0, row))) },
        Case {
            media_type: "application/x-ndjson",
            results: "jsonl",
            ..case("JSON Lines, in and out", lines("", rows, object))
        },
        Case {
            media_type: "application/json",
            results: "jsonl",
            ..case("JSON in, JSON Lines out", json.into())
        },
        Case { media_type: XLSX, target: 1.0 / 3.0, ..case("xlsx in", xlsx(rows)?) },
        Case { results: "xlsx", target: 1.0 / 3.0, ..case("xlsx out", csv(0, rows)) },
        Case { target: 0.5, ..case("30 columns", lines(&format!("{columns}url\n"), rows, wide)) },
        Case {
            outcome: ("created", few),
            target: 0.1,
            ..case("2 KB URLs, a tenth as many", lines("url\n", few, long))
        },
        Case {
            outcome: ("existing", rows - 1),
            ..case("All duplicates", lines("url\n", rows, |_| url(0, 0)))
        },
        Case {
            outcome: ("failed", rows),
            ..case("All bad rows", lines("url\n", rows, |row| format!("ftp://example.com/{row}")))
        },
        case(
            "Custom keys",
            lines("custom_key,url\n", rows, |row| format!("{},{}", &url(1, row)[84..], url(0, row))),
        ),
        case(
            "Expiry dates, titles and tags",
            lines("url,expires_at,title,tags\n", rows, |row| {
                format!("{},2040-01-{:02},Offer {row},sms", url(0, row), row % 28 + 1)
            }),
        ),
        Case {
            target: 0.5,
            ..case(
                "100 campaigns, mixed",
                lines("campaign,url\n", rows, |row| format!("store-{},{}", row % 100, url(0, row))),
            )
        },
        Case {
            options: "mode=import",
            target: 0.5,
            ..case(
                "Import",
                lines("keyword,url,title,timestamp,ip,clicks\n", rows, |row| {
                    format!("k{row:x},{},Offer,2020-10-26 17:20:40,,{}", url(0, row), row % 9)
                }),
            )
        },
    ])
}

pub async fn run(bench: &Bench, report: &mut Report) -> Result<()> {
    let mut clean_rate = None;
    for case in cases(bench.links)? {
        let server = Server::start(bench).await?;
        let encoding = if case.file.starts_with(&[0x1f, 0x8b]) { "gzip" } else { "identity" };
        let upload =
            server.upload(case.options, case.media_type, case.file).header("content-encoding", encoding);
        let rate = server.run(upload, case.results).await?.with(case.outcome.0, case.outcome.1)?.rate();
        let work = format!("{} ({:.0} MiB at most)", case.name, server.processes[0].peak_mebibytes()?);
        match clean_rate {
            None => report.rate(&work, *clean_rate.insert(rate)),
            Some(clean) => report.ratio(&work, rate, ("clean CSV", clean), case.target),
        }
    }

    let (server, clean) = (Server::start(bench).await?, ("clean CSV", clean_rate.unwrap_or(1.0)));
    if let Some(path) = &bench.urls {
        let ran = server.run(server.upload("", "text/plain", std::fs::read(path)?.into()), "csv").await?;
        report.ratio(&format!("Real URLs, {} rows", ran.job["total"]), ran.rate(), clean, 0.8);
    }
    server.run_csv("", csv(0, bench.links)).await?;
    server.settle().await?;
    report.ratio(
        "The same file again",
        server.run_csv("", csv(0, bench.links)).await?.with("existing", bench.links)?.rate(),
        clean,
        0.8,
    );
    let jobs = bench.links / 200;
    let small = stream::iter(1..=jobs)
        .map(async |set| server.run_csv("", csv(set as u64, 10)).await?.with("created", 10).map(drop));
    let time = time_once(small.buffer_unordered(16).try_collect::<()>()).await?;
    report.rate("Jobs of 10 rows, from 16 clients", per_second(jobs, time));
    Ok(())
}
