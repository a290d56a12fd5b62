use std::fs;
use std::io::{Cursor, Write};

use calamine::{Data, Reader, Xlsx};
use flate2::Compression;
use flate2::write::GzEncoder;
use rust_xlsxwriter::{Format, Workbook};
use serde_json::json;

use super::{case, column, table};
use crate::links::{has, text};
use crate::support::*;

on_both!(
    every_kind_of_file_gives_the_same_links_as_a_clean_one,
    a_results_file_can_be_corrected_and_sent_again,
);

const URLS: [&str; 3] =
    ["https://example.com/a?at=52.5,13.4", "https://example.com/b;v=2", "https://example.com/c"];

fn gzipped(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// `clean.csv` as Excel would hold it, with numbers that only look like `007`.
fn workbook() -> Vec<u8> {
    let mut book = Workbook::new();
    let sheet = book.add_worksheet();
    for (row, cells) in (0..).zip(table(&fs::read(case("clean.csv")).unwrap())) {
        sheet.write_row(row, 0, &cells).unwrap();
        if let Ok(id) = cells[0].parse::<u32>() {
            sheet.write_with_format(row, 0, id, &Format::new().set_num_format("000")).unwrap();
        }
    }
    book.save_to_buffer().unwrap()
}

async fn every_kind_of_file_gives_the_same_links_as_a_clean_one(setup: Setup) {
    let service = Service::start(setup).await;
    let (api, clean) = (service.api(), fs::read(case("clean.csv")).unwrap());
    let (job, rows) = api.run("", clean.clone()).await;
    has(&job, json!({"created": 3, "columns": {"longUrl": "url"}}));
    api.check_redirects(rows.iter().zip(URLS.map(String::from))).await;
    let short_urls: Vec<_> = rows.iter().map(|row| text(&row["shortUrl"])).collect();

    let objects = URLS.map(|url| json!({"longUrl": url}));
    let made = [
        ("book.xlsx", workbook()),
        ("clean.CSV.gz", gzipped(&clean)),
        ("old-mac.csv", String::from_utf8(clean).unwrap().replace('\n', "\r").into()),
        ("odd-name.csv", format!("Landing page\n\"{}\"\n", URLS.join("\"\n\"")).into()),
        ("links.json", json!({"links": objects}).to_string().into()),
        (
            "links.jsonl.gz",
            gzipped(objects.each_ref().map(|object| object.to_string()).join("\n").as_bytes()),
        ),
    ];
    made.iter().for_each(|(name, bytes)| fs::write(service.dir().join(name), bytes).unwrap());
    let cases = ["excel-semicolons.csv", "excel-unicode.txt", "title-rows.csv", "plain-list.txt"].map(case);
    for name in cases.iter().map(String::as_str).chain(made.iter().map(|(name, _)| *name)) {
        let results = table(service.cli_text(&["shorten", name, "--format", "csv"]).await.as_bytes());
        assert_eq!(column(&results, "short_url"), short_urls, "{name}");
        if name.contains("semicolons") || name.contains("xlsx") {
            assert_eq!(
                [&results[1][..3], &results[2][..3]],
                [["007", "Zoë Roe", "+1 555 0100"], ["008", "'=1+1", "+1 555 0101"]]
            );
        }
    }

    service.cli_text(&["shorten", "book.xlsx", "-o", "out.xlsx"]).await;
    let mut book = Xlsx::new(Cursor::new(fs::read(service.dir().join("out.xlsx")).unwrap())).unwrap();
    let sheet = book.worksheet_range_at(0).unwrap().unwrap();
    let wanted = ["008", "=1+1", "+1 555 0101", URLS[1], short_urls[1], "existing"]
        .map(|cell| Data::String(cell.into()));
    assert_eq!(sheet.rows().nth(2).unwrap()[..6], wanted);
    let again = table(service.cli_text(&["shorten", "out.xlsx"]).await.as_bytes());
    assert_eq!((again[0].len(), column(&again, "short_url")), (7, short_urls));
}

async fn a_results_file_can_be_corrected_and_sent_again(setup: Setup) {
    let service = Service::start(setup).await;
    let api = service.api();
    let file =
        "ref,status,note,url\n007,gold,=1+1,https://example.com/a\n008,new,@home,htps://example.com/b\n";
    let (job, rows) = api.run("", file).await;
    let results = api.results(&job, "format=csv").await.text();
    let first = table(results.as_bytes());
    assert_eq!(first[0], ["ref", "status", "note", "url", "short_url", "linkmill_status", "error"]);
    assert_eq!(column(&first, "linkmill_status"), ["created", "failed"]);

    let (job, _) = api.run("", results.replace("htps://", "https://")).await;
    let second = table(&api.results(&job, "format=csv").await.body);
    assert_eq!(second[0], first[0]);
    assert_eq!(
        second[1],
        ["007", "gold", "'=1+1", "https://example.com/a", text(&rows[0]["shortUrl"]), "existing", ""]
    );
    assert_eq!(
        [&second[2][..4], &second[2][5..]].concat(),
        ["008", "new", "'@home", "https://example.com/b", "created", ""]
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn what_is_ambiguous_is_refused_with_the_option_that_settles_it() {
    let service = Service::start(Setup::Embedded).await;
    let (api, read) = (service.api(), |name| fs::read(case(name)).unwrap());
    let recipients = (0..100)
        .fold("phone,url\n".to_owned(), |file, row| file + &format!("555 {row},https://example.com/\n"));
    for (file, code, named, option, first_url) in [
        (
            read("ambiguous-two-urls.csv"),
            "column_ambiguous",
            &["website", "profile", "urlColumn"][..],
            "urlColumn=profile",
            "https://example.org/zoe",
        ),
        (
            read("ambiguous-windows-1252.csv"),
            "not_utf8",
            &["charset"],
            "charset=windows-1252",
            "https://example.com/caf%C3%A9",
        ),
        (
            recipients.clone().into(),
            "ref_missing",
            &["refColumn", "shareLinks=true"],
            "refColumn=phone",
            "https://example.com/",
        ),
    ] {
        let jobs = api.all("/jobs?").await;
        let message = Reply::from(api.upload("", "text/csv", file.clone())).await.is_problem(422, code);
        assert!(named.iter().all(|name| message.contains(name)), "{message}");
        assert_eq!(api.all("/jobs?").await, jobs);
        assert_eq!(api.location(text(&api.run(option, file).await.1[0]["key"])).await, first_url);
    }
    has(&api.run("shareLinks=true", recipients).await.0, json!({"created": 1, "existing": 99}));

    for (file, code) in [
        (read("ambiguous-extra-cell.csv"), "row_extra_cells"),
        ("name,url\n\"Zoë,https://example.com/a\nJo,https://example.com/c\n".into(), "unclosed_quote"),
    ] {
        let (_, rows) = api.run("", file).await;
        assert_eq!(
            [&rows[0]["error"]["code"], &rows[1]["longUrl"], &rows[1]["error"]],
            [&json!(code), &json!(URLS[2]), &json!(null)]
        );
    }
    let (_, rows) = api.run("", read("ambiguous-date.csv")).await;
    assert!(
        rows[0]["error"]["code"] == "date_ambiguous"
            && text(&rows[0]["error"]["message"]).contains("dateOrder")
    );
    let (_, rows) = api.run("dateOrder=dmy&timeZone=Europe/Berlin", read("ambiguous-date.csv")).await;
    has(
        &api.get(&format!("/links/{}", text(&rows[0]["key"]))).await.is(200),
        json!({"expiresAt": "2031-04-03T22:00:00Z"}),
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_packed_file_is_held_to_the_unpacked_limits() {
    let service =
        Service::with(Setup::Embedded, &[("LINKMILL_MAX_JOB_BYTES", "100000"), ("LINKMILL_MAX_ROWS", "2")])
            .await;
    let api = service.api();
    let packed =
        |file: Vec<u8>| Reply::from(api.upload("", "text/csv", file).header("content-encoding", "gzip"));
    packed(gzipped((campaign_file(1) + &"\n".repeat(200_000)).as_bytes()))
        .await
        .is_problem(413, "body_too_large");
    packed(gzipped(campaign_file(3).as_bytes())).await.is_problem(413, "too_many_rows");
    let whole = gzipped(campaign_file(2).as_bytes());
    packed(whole[..whole.len() - 4].into()).await.is_problem(400, "upload_incomplete");
    let xlsx = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet";
    Reply::from(api.upload("", xlsx, workbook())).await.is_problem(413, "too_many_rows");
    assert!(api.all("/jobs?").await.is_empty());
}
