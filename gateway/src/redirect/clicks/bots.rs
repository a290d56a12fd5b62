//! Telling people from bots by their user agent. To take a person for a bot does more harm than the other way
//! round, so each rule names something that no browser says. All marks are in lower case.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

/// How browsers begin. HTTP libraries and most crawlers do not.
const BROWSER_STARTS: [&str; 3] = ["mozilla/", "opera/", "ucweb/"];
/// Feature phones begin with their model, and have one of these further on.
const FEATURE_PHONES: [&str; 2] = ["midp-", " opera/"];

/// A browser names its engine, or the system that it runs on.
const PLATFORMS: &[&str] = &[
    "webkit",
    "gecko",
    "msie",
    "opera",
    "netfront",
    "midp",
    "windows",
    "mac",
    "linux",
    "x11",
    "android",
    "ios",
    "iphone",
    "ipad",
    "mobile",
    "tv",
    "symbian",
    "nokia",
    "ericsson",
    "brew",
    "foma",
    "teleca",
    "blackberry",
    "bsd",
    "haiku",
    "beos",
    "amiga",
    "serenity",
    "playstation",
    "nintendo",
];

/// Only these browsers call themselves "compatible". Crawlers nearly all do.
const COMPATIBLE_BROWSERS: &[&str] = &[
    "msie ",
    "konqueror",
    "compatible; u;",
    "opera",
    "origyn",
    "netcast",
    "icab",
    "omniweb",
    "netfront",
    "polaris",
    "teleca",
];

const BOT_MARKS: &[&str] = &[
    // An address for complaints.
    "http:",
    "https:",
    "(at)",
    "[at]",
    // What a program says that it is.
    "bot/",
    "bot;",
    "bot)",
    "bot-",
    "crawl",
    "spider",
    "scraper",
    "synthetic",
    "monitoring",
    "transcoder",
    "measurement",
    "nutch",
    "(unknown; linux x86",
    // Browsers that a program drives.
    "headless",
    "phantomjs",
    "slimerjs",
    "lighthouse",
    "puppeteer",
    "playwright",
    "selenium",
    "cypress",
    "wkhtmlto",
    // Previews and mail scanners.
    "facebookexternalhit",
    "preview",
    "embedly",
    "iframely",
    "proofpoint",
    "mimecast",
    "safelinks",
    "ironport",
    "forcepoint",
    "barracuda",
    "virustotal",
    // Services that watch or measure sites.
    "google-",
    "-google",
    "gecko; google",
    "googleother",
    "cloudflare",
    "pingdom",
    "gtmetrix",
    "ptst/",
    "datadog",
    "newrelic",
    "catchpoint",
    "dareboost",
    "statuscake",
    "site24x7",
    "siteimprove",
    "hubspot",
    "hotjar",
    "dmbrowser",
    "marketgoo",
    "firefox mutant",
    "securityheaders",
    "assetnote",
    "datanyze",
    "functionize",
    "adbeat",
];

/// Phones and their apps have all sorts of names, so these count only where the agent is not a phone's.
const BOT_MARKS_ON_A_COMPUTER: &[&str] = &[
    // An address, or a remark where browsers have none.
    "www.",
    "@",
    ".com)",
    ".com;",
    ".com/",
    ".com ",
    ".io",
    ".ai",
    "; +",
    "(via ",
    "like gecko; ",
    // What it does.
    "bot",
    "fetch",
    "scan",
    "monitor",
    "check",
    "inspector",
    "audit",
    "probe",
    "verif",
    "validat",
    "diagnos",
    "observ",
    "analy",
    "uptime",
    "survey",
    " research",
    "prospect",
    "archiv",
    "index",
    "render",
    "screenshot",
    "thumbnail",
    "snapshot",
    "favicon",
    "proxy",
    "agent",
    "-user/",
    "seo",
];
const PHONES: &[&str] = &["android", "iphone", "ipad", "ipod", "mobile", "phone", "midp-"];

/// Names of phones that end as a bot's does.
const PHONE_BRANDS: &[&str] = &["cubot"];

pub fn is_bot(user_agent: &str) -> bool {
    static LISTS: LazyLock<[AhoCorasick; 6]> = LazyLock::new(|| {
        let lists =
            [PLATFORMS, COMPATIBLE_BROWSERS, BOT_MARKS, BOT_MARKS_ON_A_COMPUTER, PHONES, PHONE_BRANDS];
        lists.map(|marks| AhoCorasick::new(marks).expect("the lists are short"))
    });
    let [platforms, compatible_browsers, bot_marks, on_a_computer, phones, phone_brands] = &*LISTS;
    let agent = phone_brands.replace_all(&user_agent.to_ascii_lowercase(), &[""; PHONE_BRANDS.len()]);

    let begins_as_a_browser = BROWSER_STARTS.iter().any(|start| agent.starts_with(start))
        || FEATURE_PHONES.iter().any(|mark| agent.contains(mark));
    !begins_as_a_browser
        || !platforms.is_match(&agent)
        || (agent.contains("compatible") && !compatible_browsers.is_match(&agent))
        || bot_marks.is_match(&agent)
        || (on_a_computer.is_match(&agent) && !phones.is_match(&agent))
}

#[cfg(test)]
mod tests {
    use super::*;

    const IPHONE: &str = "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Mobile/15E148";

    fn android(model: &str, rest: &str) -> String {
        format!(
            "Mozilla/5.0 (Linux; Android 13; {model}) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/126.0.0.0 {rest}"
        )
    }

    #[test]
    fn phones_and_in_app_browsers_are_people() {
        let apps = [
            "Safari/604.1",
            "Instagram 339.0.3.12.91 (iPhone15,2; iOS 17_5; en_US)",
            "[FBAN/FBIOS;FBAV/470.0]",
            "Snapchat/13.0 (like Safari/8618.2.12, panda)",
            "[Pinterest/iOS]",
            "[LinkedInApp]/9.29",
            "Twitter for iPhone/10.47",
            "musical_ly_35.1.0 JsSdk/2.0 BytedanceWebview/d8a21c6",
            "MicroMessenger/8.0.49",
            "GSA/323.0 Safari/604.1",
            "DuckDuckGo/7 Safari/605.1.15",
            "Viber/22.0",
            "WhatsApp/2.24",
            "MetaIAB Facebook",
            "SogouSearch/7.9 Sogousearch/Ios/7.9",
            "DaumApps/7.5 DaumDevice/mobile",
            "CamScanner/6.27",
        ];
        let others = [
            "Mozilla/5.0 (Unknown; Linux armv7l) AppleWebKit/537.1+ Safari/537.1+ LG Browser/6.00.00".into(),
            "SAMSUNG-SM-B350E Opera/9.50 (Nucleus; U; en) Presto/2.2.1".into(),
            android("CUBOT KingKong 9", "Mobile Safari/537.36"),
            android("K", "Mobile Safari/537.36 Telegram-Android/11.0"),
            "Opera/9.80 (Android; Opera Mini/36.2.2254/119.132; U; id) Presto/2.12.423 Version/12.16".into(),
        ];
        for agent in apps.map(|app| format!("{IPHONE} {app}")).into_iter().chain(others) {
            assert!(!is_bot(&agent), "{agent}");
        }
    }

    #[test]
    fn crawlers_previews_scanners_and_libraries_are_bots() {
        for agent in [
            "",
            "curl/8.5.0",
            "python-requests/2.32",
            "node",
            "Dalvik/2.1.0 (Linux; U; Android 13)",
            "WhatsApp/2.23.20.0 A",
            "TelegramBot (like TwitterBot)",
            "Slackbot-LinkExpanding 1.0",
            "Mozilla/5.0 (compatible; Discordbot/2.0)",
            "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_11_1) AppleWebKit/601.2.4 (KHTML, like Gecko) Version/9.0.1 Safari/601.2.4 facebookexternalhit/1.1 Facebot Twitterbot/1.0",
            "Mozilla/5.0 (Windows NT 6.1; WOW64) SkypeUriPreview Preview/0.5",
            "Mozilla/5.0 (compatible; Unheard-Of/1.0)",
            "Mozilla/5.0 (X11; Linux x86_64) Gecko/20100101 Firefox/128.0 LinkChecker/2",
            "Mozilla/5.0 (compatible; Proofpoint URL Defense)",
            "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) HeadlessChrome/120.0 Safari/537.36",
            &android("Nexus 5X", "Mobile Safari/537.36 (compatible; Googlebot/2.1)"),
        ] {
            assert!(is_bot(agent), "{agent}");
        }
    }
}
