use crate::support::*;

on_both!(shorten_returns_the_callers_rows_or_one_short_url);

async fn shorten_returns_the_callers_rows_or_one_short_url(setup: Setup) {
    let service = Service::start(setup).await;
    assert_eq!(service.cli_text(&["shorten", "https://example.com/"]).await, "https://short.test/KkYE3m9\n");

    let file = "id,url\n007,https://example.com/\n008,nonsense\n";
    std::fs::write(service.dir().join("campaign.csv"), file).unwrap();
    let output = service.cli(&["shorten", "campaign.csv", "-o", "out.csv"]).await;
    assert_eq!((output.status.code(), output.stdout.len()), (Some(3), 0));
    let out = std::fs::read_to_string(service.dir().join("out.csv")).unwrap();
    let lines: Vec<_> = out.lines().collect();
    assert_eq!(
        lines[..2],
        ["id,url,short_url,status,error", "007,https://example.com/,https://short.test/KkYE3m9,existing,"]
    );
    assert!(
        lines.len() == 3
            && lines[2].starts_with("008,nonsense,,failed,")
            && lines[2].contains("is not a URL"),
        "{out}"
    );
}
