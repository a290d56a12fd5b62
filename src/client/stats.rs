//! `stats` and `report`.

use anyhow::Result;
use clap::Args;
use linkmill_model::api::{Interval, Report, ReportItem, ReportQuery, Share, Stats, StatsQuery};
use linkmill_model::dates::time_zone;
use reqwest::Method;

use super::api::ApiClient;
use super::flags::QueryFlags;
use super::links::LinkArgs;
use super::print;

const BAR_CHARS: u64 = 40;
const SHARES_SHOWN: usize = 8;

#[derive(Args)]
#[command(about = None, long_about = None)]
pub struct StatsArgs {
    /// One link, by its key or its short URL
    #[arg(long, conflicts_with = "campaign", value_name = "KEY")]
    link: Option<String>,
    /// The key's domain, if it is not the default one
    #[arg(long, requires = "link")]
    domain: Option<String>,
    /// One campaign
    #[arg(long, value_name = "NAME")]
    campaign: Option<String>,
    #[command(flatten)]
    query: QueryFlags<StatsQuery>,
}

impl StatsArgs {
    pub async fn run(self, api: &ApiClient) -> Result<()> {
        let request = match (self.link, &self.campaign) {
            (Some(link), _) => {
                LinkArgs { link, domain: self.domain }.request(api, Method::GET, &["stats"])?
            }
            (None, Some(campaign)) => api.get(&["campaigns", campaign, "stats"]),
            (None, None) => api.get(&["stats"]),
        };
        let request = request.query(&self.query.0);
        if api.as_json { api.show(request).await } else { print::line(describe(&api.json(request).await?)?) }
    }
}

fn describe(stats: &Stats) -> Result<String> {
    let row = |name: &str, value: String| vec![name.to_owned(), value];
    let mut totals =
        vec![row("Clicks", stats.clicks.to_string()), row("Bot clicks", stats.bot_clicks.to_string())];
    if let (Some(links), Some(clicked), Some(rate)) = (stats.links, stats.clicked_links, stats.click_rate) {
        totals.push(row("Clicked links, all time", format!("{clicked} of {links} ({:.1}%)", rate * 100.0)));
    }
    let shown = |share: &Share| format!("{} {}", print::plain(&share.name), share.clicks);
    for (name, shares) in [
        ("Countries", &stats.countries),
        ("Referrers", &stats.referrers),
        ("Devices", &stats.devices),
        ("Browsers", &stats.browsers),
        ("Systems", &stats.operating_systems),
    ] {
        let list: Vec<_> = shares.iter().take(SHARES_SHOWN).map(shown).collect();
        totals.extend((!list.is_empty()).then(|| row(name, list.join(", "))));
    }

    let (zone, most) = (
        time_zone(Some(&stats.time_zone))?,
        stats.series.iter().map(|point| point.clicks).max().unwrap_or(0),
    );
    let format = if stats.interval == Interval::Day { "%F" } else { "%F %R" };
    let series = stats.series.iter().skip_while(|point| point.clicks == 0).map(|point| {
        let time = zone.to_datetime(point.time.timestamp()).strftime(format).to_string();
        vec![time, point.clicks.to_string(), "█".repeat((point.clicks * BAR_CHARS).div_ceil(most) as usize)]
    });
    Ok(format!("{}\n\n{}", print::aligned(&totals), print::aligned(&series.collect::<Vec<_>>()))
        .trim_end()
        .to_owned())
}

#[derive(Args)]
#[command(about = None, long_about = None)]
pub struct ReportArgs {
    /// One campaign [default: the whole workspace]
    #[arg(long, value_name = "NAME")]
    campaign: Option<String>,
    #[command(flatten)]
    query: QueryFlags<ReportQuery>,
}

impl ReportArgs {
    pub async fn run(self, api: &ApiClient) -> Result<()> {
        let request = match &self.campaign {
            Some(campaign) => api.get(&["campaigns", campaign, "report"]),
            None => api.get(&["report"]),
        };
        let request = request.query(&self.query.0);
        if api.as_json {
            return api.show(request).await;
        }
        let Report { total, items } = api.json(request).await?;
        let header = [
            "",
            "Clicks",
            "Clicked links",
            "Clicked recipients",
            "Conversions",
            "Revenue, in smallest units",
        ];
        let rows = items.iter().map(|item| report_row(item.name.as_deref().unwrap_or("(none)"), item));
        let all =
            [header.map(String::from).into()].into_iter().chain(rows).chain([report_row("Total", &total)]);
        print::line(print::aligned(&Vec::from_iter(all)))
    }
}

fn report_row(name: &str, item: &ReportItem) -> Vec<String> {
    let share = |part: u64, whole: u64| match whole {
        0 => String::new(),
        _ => format!("{part} of {whole} ({:.1}%)", part as f64 * 100.0 / whole as f64),
    };
    let revenue: Vec<_> =
        item.revenue.iter().map(|(currency, amount)| format!("{amount} {currency}")).collect();
    vec![
        print::plain(name),
        item.clicks.to_string(),
        share(item.clicked_links, item.links),
        share(item.clicked_recipients, item.recipients),
        item.conversions.to_string(),
        revenue.join(", "),
    ]
}
